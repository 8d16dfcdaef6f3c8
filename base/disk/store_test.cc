#include "base/disk/store.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/build_id.h"
#include "base/disk/entry.h"
#include "base/disk/file.h"
#include "base/disk/folder.h"
#include "conformance/amber/temporary_folder.h"

namespace davit::disk {
namespace {

namespace fs = std::filesystem;

class DiskStore : public testing::Test {
 protected:
  static constexpr uint64_t kBlocks = 16;

  bool Put(uint64_t key, const std::string& payload = "payload") const {
    return store_.Write({.low = key}, payload).ok();
  }

  std::optional<std::string> Get(uint64_t key) const {
    std::optional<std::string> payload;
    store_.Read({.low = key}, [&](absl::string_view bytes) {
      payload = std::string(bytes);
      return true;
    });
    return payload;
  }

  fs::path PathOf(uint64_t key) const { return folder_.EntryPath({.low = key}); }

  amber::TemporaryFolder home_;
  Store store_ = Store(home_.path() / "a/b", kBlocks* kBlockBytes);
  Folder folder_{store_.root()};
};

TEST(DiskEntry, OpensOnlyWholeAndUnderItsOwnKey) {
  const Fingerprint key = {.high = 1, .low = 2};
  const std::string entry = SealEntry(key, "payload");
  EXPECT_EQ(OpenEntry(entry, key), "payload");
  EXPECT_FALSE(OpenEntry(entry, {.high = 2, .low = 1}));
  EXPECT_FALSE(OpenEntry(entry + '\0', key));
  for (size_t offset = 0; offset < entry.size(); ++offset) {
    std::string damaged = entry;
    damaged[offset] = static_cast<char>(damaged[offset] ^ 1);
    EXPECT_FALSE(OpenEntry(damaged, key)) << offset;
    EXPECT_FALSE(OpenEntry(entry.substr(0, offset), key)) << offset;
  }
}

TEST_F(DiskStore, GivesBackTheLastPayloadOfAnySize) {
  store_ = Store(store_.root());
  EXPECT_FALSE(Get(1));
  for (const size_t size : {0, 1, 1 << 20, 5}) {
    ASSERT_TRUE(Put(1, std::string(size, 'x')));
    EXPECT_TRUE(Get(1) == std::string(size, 'x')) << size;
  }
  EXPECT_EQ(store_.Measure()->entries, 1U);
}

TEST_F(DiskStore, AllThatItCreatesIsPrivate) {
  const mode_t before = umask(0);
  EXPECT_TRUE(Put(1));
  umask(before);
  for (const fs::directory_entry& each : fs::recursive_directory_iterator(home_.path())) {
    EXPECT_EQ(each.status().permissions() & ~fs::perms::owner_all, fs::perms::none) << each.path();
  }
}

TEST_F(DiskStore, WhateverElseHasAnEntrysNameIsAMiss) {
  ASSERT_TRUE(Put(1) && Put(2));
  fs::resize_file(PathOf(2), uint64_t{1} << 36);
  fs::copy_file(PathOf(1), PathOf(3));
  ASSERT_EQ(mkfifo(PathOf(4).c_str(), 0600), 0);
  fs::create_directory(PathOf(5));
  fs::create_symlink(PathOf(1), PathOf(6));
  for (uint64_t key = 2; key <= 6; ++key) EXPECT_FALSE(Get(key)) << key;
}

TEST_F(DiskStore, AnotherUsersEntryIsAMiss) {
  ASSERT_TRUE(Put(1));
  if (chown(PathOf(1).c_str(), geteuid() + 1, getegid()) != 0) {
    GTEST_SKIP() << "only root can give a file away";
  }
  EXPECT_FALSE(Get(1));
}

TEST_F(DiskStore, EvictsTheLeastRecentlyUsed) {
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (uint64_t key = 0; key < kBlocks; ++key) {
    ASSERT_TRUE(Put(key));
    fs::last_write_time(PathOf(key), long_ago + std::chrono::seconds(key));
  }
  EXPECT_EQ(store_.Measure()->entries, kBlocks);
  EXPECT_TRUE(Get(0));
  ASSERT_TRUE(Put(kBlocks));
  for (uint64_t key = 0; key <= kBlocks; ++key) {
    EXPECT_EQ(fs::exists(PathOf(key)), key == 0 || key > 3) << key;
  }
}

TEST_F(DiskStore, ScansTheFolderOnlyWhenItsLedgerIsFullOrLost) {
  ASSERT_TRUE(Put(1) && Put(2));
  fs::resize_file(PathOf(1), 2 * store_.budget());
  fs::last_write_time(PathOf(1), fs::file_time_type::clock::now() - std::chrono::hours(1));
  ASSERT_TRUE(Put(3));
  EXPECT_TRUE(fs::exists(PathOf(1)));
  ASSERT_TRUE(fs::remove(PathOf(1).parent_path() / "ledger.davit"));
  ASSERT_TRUE(Put(4));
  EXPECT_FALSE(fs::exists(PathOf(1)));
  EXPECT_EQ(store_.Measure()->entries, 3U);
}

TEST_F(DiskStore, AnEntryPastTheBudgetEvictsNothing) {
  ASSERT_TRUE(Put(1));
  EXPECT_FALSE(Put(2, std::string(store_.budget(), 'x')));
  EXPECT_TRUE(Get(1));
  EXPECT_TRUE(Put(2, std::string(store_.budget() - kEntryHeaderBytes, 'x')));
  EXPECT_TRUE(Get(2));
  EXPECT_EQ(store_.Measure()->bytes, store_.budget());
}

TEST_F(DiskStore, SweepsWhatAKilledWriterLeftButNotWhatALiveOneHolds) {
  ASSERT_TRUE(Put(1));
  std::string left = folder_.IncomingPattern({});
  std::string held = left;
  ASSERT_TRUE(File(&left).is_open());
  File writer(&held);
  ASSERT_EQ(writer.TryLock(), true);
  ASSERT_TRUE(Put(2));
  EXPECT_FALSE(fs::exists(left));
  EXPECT_TRUE(fs::exists(held));
}

TEST_F(DiskStore, RemovesNoFileButItsOwn) {
  ASSERT_TRUE(Put(1));
  const fs::path inner = PathOf(1).parent_path();
  const std::vector<fs::path> others = {fs::path(store_.root()) / PathOf(1).filename(),
                                        inner / "notes.davit", inner / PathOf(1).stem(),
                                        inner / "incoming/letter"};
  for (const fs::path& path : others) std::ofstream(path) << "precious";
  for (uint64_t key = 0; key < 2 * kBlocks; ++key) ASSERT_TRUE(Put(key));
  ASSERT_TRUE(store_.Clear().ok());
  EXPECT_EQ(store_.Measure()->entries, 0U);
  for (const fs::path& path : others) EXPECT_TRUE(fs::exists(path)) << path;
}

TEST_F(DiskStore, AWriteWithNoRoomLeavesTheOldEntryAndNoOtherFile) {
  ASSERT_TRUE(Put(1, "old"));
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit tight = {.rlim_cur = 100, .rlim_max = before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  const bool written = Put(1, std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_FALSE(written);
  EXPECT_EQ(Get(1), "old");
  EXPECT_TRUE(fs::is_empty(PathOf(1).parent_path() / "incoming"));
}

TEST_F(DiskStore, GoesOnAfterItsFolderIsRemoved) {
  ASSERT_TRUE(Put(1));
  fs::remove_all(home_.path() / "a");
  EXPECT_TRUE(store_.Clear().ok());
  EXPECT_TRUE(Put(2));
  EXPECT_TRUE(Get(2));
}

TEST_F(DiskStore, ThreadsThatWriteReadAndEvictSeeOnlyWholeEntries) {
  const auto work = [&](uint64_t seed) {
    for (uint64_t round = 0; round < 100; ++round) {
      const uint64_t key = (seed * round) % (2 * kBlocks);
      const std::string payload(100 * key, static_cast<char>(key));
      EXPECT_EQ(Get(key).value_or(payload), payload);
      EXPECT_TRUE(Put(key, payload));
    }
  };
  std::vector<std::jthread> threads;
  for (const uint64_t seed : {1, 3, 5, 7}) threads.emplace_back(work, seed);
  threads.clear();
  work(1);
  EXPECT_LE(store_.Measure()->bytes, store_.budget());
}

// In a child, which may change its environment.
TEST(DiskSettingsDeathTest, FollowTheEnvironment) {
  const auto check = [] {
    const auto root_after = [](const char* name, const char* value) {
      setenv(name, value, 1);
      return Store::FromEnvironment()->root();
    };
    const auto budget_of = [](const char* value) {
      setenv("DAVIT_CACHE_BYTES", value, 1);
      return Store::FromEnvironment().value_or(Store()).budget();
    };
    clearenv();
    EXPECT_EQ(root_after("DAVIT_CACHE_DIR", ""), "");
    EXPECT_EQ(root_after("HOME", "/home/u"), "/home/u/.cache/davit");
    EXPECT_EQ(root_after("XDG_CACHE_HOME", "relative"), "/home/u/.cache/davit");
    EXPECT_EQ(root_after("XDG_CACHE_HOME", "/x"), "/x/davit");
    EXPECT_EQ(root_after("DAVIT_CACHE_DIR", "here"), (fs::current_path() / "here").string());
    EXPECT_EQ(root_after("DAVIT_CACHE_DIR", "off"), "");
    EXPECT_EQ(budget_of(""), kDefaultBudget);
    EXPECT_EQ(budget_of("5000"), 5000U);
    EXPECT_EQ(budget_of("8GiB"), uint64_t{8} << 30);
    for (const char* bad : {"0", "-1", "1.5GiB", "2GB", "MiB", "1GiBKiB", "17179869185GiB"}) {
      EXPECT_EQ(budget_of(bad), 0U) << bad;
    }
    _exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

TEST(BuildId, BelongsToAWholeLibrary) {
  EXPECT_EQ(BuildIdAt(reinterpret_cast<const void*>(&SealEntry)), OwnBuildId());
  EXPECT_NE(BuildIdAt(stdout), OwnBuildId());
  EXPECT_NE(BuildIdAt(nullptr), OwnBuildId());
}

}  // namespace
}  // namespace davit::disk
