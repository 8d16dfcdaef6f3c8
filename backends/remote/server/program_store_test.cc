#include "backends/remote/server/program_store.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <optional>
#include <string>

#include "backends/remote/protocol/secrets.h"

namespace davit::remote {
namespace {

std::string HashOfText(const std::string& text) { return Sha256({text.data(), text.size()}); }

void Keep(ProgramStore& store, const std::string& code) { store.Add(HashOfText(code), code); }

bool Holds(const ProgramStore& store, const std::string& code) {
  return store.Find(HashOfText(code), code.size()) == code;
}

TEST(ProgramStore, FindsOnlyWhatWasAdded) {
  ProgramStore store(100);
  Keep(store, "one");
  Keep(store, "two");
  EXPECT_TRUE(Holds(store, "one"));
  EXPECT_TRUE(Holds(store, "two"));
  EXPECT_EQ(store.Find(HashOfText("three"), 5), std::nullopt);
  EXPECT_EQ(store.Find("", 3), std::nullopt);
}

TEST(ProgramStore, TheOldestMakesRoomAndCanComeBack) {
  ProgramStore store(10);
  for (const char* code : {"aaaa", "bbbb", "cccc"}) Keep(store, code);
  EXPECT_EQ(store.Find(HashOfText("aaaa"), 4), std::nullopt);
  EXPECT_TRUE(Holds(store, "bbbb"));
  Keep(store, "aaaa");
  EXPECT_TRUE(Holds(store, "aaaa"));
  EXPECT_TRUE(Holds(store, "cccc"));
}

TEST(ProgramStore, AProgramTooLargeEvictsNothing) {
  ProgramStore store(4);
  Keep(store, "fits");
  Keep(store, "does not");
  EXPECT_TRUE(Holds(store, "fits"));
  EXPECT_EQ(store.Find(HashOfText("does not"), 8), std::nullopt);
}

TEST(ProgramStore, NeverGivesCodeUnderAnotherHash) {
  ProgramStore store(100);
  store.Add(HashOfText("wanted"), "forged");
  EXPECT_EQ(store.Find(HashOfText("wanted"), 6), std::nullopt);
}

TEST(ProgramStore, KeepsWhatAProcessThatHasEndedAdded) {
  ProgramStore store(100);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    Keep(store, "shared");
    _exit(0);
  }
  waitpid(child, nullptr, 0);
  EXPECT_TRUE(Holds(store, "shared"));
}

}  // namespace
}  // namespace davit::remote
