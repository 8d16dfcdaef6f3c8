// Many threads and many processes compiling at once, through libdavit and the plugin.

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <future>
#include <iostream>
#include <memory>
#include <new>
#include <random>
#include <string>
#include <thread>

#include "absl/base/config.h"
#include "conformance/amber/temporary_folder.h"
#include "davit/davit.hpp"

#if defined(ABSL_HAVE_ADDRESS_SANITIZER) || defined(ABSL_HAVE_THREAD_SANITIZER)
#define DAVIT_SANITIZER_OWNS_NEW
#endif

namespace davit {
namespace {

// Allocations serve as a clock that gives the same readings on every run.
std::atomic<uint64_t> allocations = 0;
std::atomic<uint64_t> interrupt_at = UINT64_MAX;
void (*interruption)() = nullptr;
std::atomic<size_t> refused_size = SIZE_MAX;

Program ProgramThatGives(uint32_t number) {
  return Program::from_source(R"(#version 450
    layout(binding = 0) buffer B { uint word; };
    layout(constant_id = 0) const uint kTerm = 0;
    void main() { word = NUMBER * 100 + kTerm; })",
                              "gives.comp", {.defines = {"NUMBER=" + std::to_string(number)}});
}

bool Gives(const Device& device, uint32_t number, uint32_t term = 0) {
  const Pipeline pipeline =
      device.create_pipeline(ProgramThatGives(number), {.constants = {{0, term}}});
  return dispatch(pipeline, {.grid = {1}}, {})[0].to_vector<uint32_t>()[0] == (number * 100) + term;
}

class Compiling : public testing::Test {
 protected:
  Compiling() { setenv("DAVIT_CACHE_DIR", cache_.path().c_str(), 1); }
  ~Compiling() override { unsetenv("DAVIT_CACHE_BYTES"); }

  amber::TemporaryFolder cache_;
};

// One compile is stopped at points spread over all its stages, and at each another runs whole.
TEST_F(Compiling, OneThreadDoesNotWaitForAnother) {
#ifdef DAVIT_SANITIZER_OWNS_NEW
  GTEST_SKIP() << "the sanitizer replaces operator new";
#endif
  static const Device* device = nullptr;
  static uint32_t number = 1000;
  static std::future<bool> other;
  static uint64_t held_up = 0;
  const Device opened = Device::open("null");
  device = &opened;
  interruption = [] {
    other = std::async(std::launch::async, [fresh = ++number] { return Gives(*device, fresh); });
    if (other.wait_for(std::chrono::seconds(20)) != std::future_status::ready) ++held_up;
  };
  ASSERT_TRUE(Gives(opened, ++number));  // Makes glslang's tables, which is done once.
  const uint64_t start = allocations;
  ASSERT_TRUE(Gives(opened, ++number));
  const uint64_t length = allocations - start;
  constexpr uint64_t kStops = 24;
  // A cache's index is locked for a few allocations, which one stop may chance to meet.
  for (uint64_t stop = 0; stop < kStops && held_up <= 1; ++stop) {
    interrupt_at = allocations + (length * ((2 * stop) + 1) / (2 * kStops));
    EXPECT_TRUE(Gives(opened, ++number));
    ASSERT_TRUE(other.valid());
    EXPECT_TRUE(other.get());
  }
  EXPECT_LE(held_up, 1U);
}

// The first launch of many small workgroups makes the code for a batch, and so copies the table.
TEST_F(Compiling, ALaunchThatRanOutOfMemoryCanBeTriedAgain) {
#ifdef DAVIT_SANITIZER_OWNS_NEW
  GTEST_SKIP() << "the sanitizer replaces operator new";
#endif
  constexpr uint32_t kEntries = 251;
  std::string entries = "ENTRIES=0";
  for (uint32_t i = 1; i < kEntries; ++i) entries += "," + std::to_string(i * i);
  const Program program = Program::from_source(R"(#version 450
    layout(binding = 0) buffer B { uint word; };
    const uint kSquares[] = uint[](ENTRIES);
    void main() { if (gl_WorkGroupID.x == 4095) word = kSquares[gl_NumWorkGroups.x / 512]; })",
                                               "last.comp", {.defines = {entries}});
  const Device device = Device::open("null");
  const Pipeline pipeline = device.create_pipeline(program);
  refused_size = kEntries * sizeof(uint32_t);
  EXPECT_THROW(dispatch(pipeline, {.grid = {4096}}, {}), Error);
  refused_size = SIZE_MAX;
  EXPECT_EQ(dispatch(pipeline, {.grid = {4096}}, {})[0].to_vector<uint32_t>()[0], 64U);
}

// In memory that all the processes share.
struct Progress {
  std::atomic<uint64_t> hits;
  std::atomic<uint64_t> writes;
};

[[noreturn]] void CheckPipelinesUntilKilled(uint32_t seed, Progress& progress) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::minstd_rand random(seed);
  try {
    for (;;) {
      const Device device = Device::open("null");
      const uint32_t number = random() % 4;
      if (!Gives(device, number, random() % 4)) break;
      progress.hits += device.counters().at("disk_cache_hits");
      progress.writes += device.counters().at("disk_cache_writes");
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  _exit(1);
}

TEST_F(Compiling, EightProcessesKilledAtRandomNeverGetAWrongPipeline) {
  // Room for about a third of the entries, so that eviction never stops.
  setenv("DAVIT_CACHE_BYTES", "64KiB", 1);
  ASSERT_TRUE(Gives(Device::open("null"), 99));
  void* const shared =
      mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(shared, MAP_FAILED);
  Progress& progress = *std::construct_at(static_cast<Progress*>(shared));
  std::mt19937 random(1);
  const auto start = [&] {
    const auto seed = static_cast<uint32_t>(random());
    const pid_t child = fork();
    if (child == 0) CheckPipelinesUntilKilled(seed, progress);
    return child;
  };
  const auto end = [](pid_t child) {
    int status = 0;
    ASSERT_TRUE(child > 0 && kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) << "a process failed first";
  };
  std::array<pid_t, 8> children = {};
  for (pid_t& child : children) child = start();
  const auto enough = [&] { return progress.hits >= 50 && progress.writes >= 50; };
  for (int kills = 0; !HasFailure() && (kills < 64 || !enough()); ++kills) {
    ASSERT_LT(kills, 4000) << "the processes neither hit nor write";
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 30'000));
    pid_t& child = children.at(random() % children.size());
    end(child);
    child = start();
  }
  for (const pid_t child : children) end(child);
  munmap(shared, sizeof(Progress));

  const Device device = Device::open("null");
  for (uint32_t index = 0; index < 20; ++index) EXPECT_TRUE(Gives(device, index / 4, index % 4));
  EXPECT_LE(disk_cache_info().bytes, 64U << 10);
  EXPECT_TRUE(std::filesystem::is_empty(cache_.path() / "davit-pipelines/incoming"));
}

}  // namespace
}  // namespace davit

#ifndef DAVIT_SANITIZER_OWNS_NEW
// Not inlined, or GCC takes the calls of malloc and free for a mismatch.
[[gnu::noinline]] void* operator new(size_t size) {
  if (davit::allocations++ == davit::interrupt_at) davit::interruption();
  if (size == davit::refused_size) throw std::bad_alloc();
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}
#endif
