// Kernels that fail. A GPU is then lost to its whole process, so there each test has its own.

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/intended_faults.h"
#include "conformance/native/programs.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// Runs the current test again, alone in a new process.
testing::AssertionResult PassesAlone() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::vector<std::string> words = {
      "/proc/self/exe", std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name(),
      "--gtest_output=", "--gtest_repeat=1"};
  if (!BackendUnderTest().empty()) words.push_back("--backend=" + BackendUnderTest());
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  const int log = memfd_create("log", MFD_CLOEXEC);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  posix_spawn_file_actions_destroy(&actions);
  std::ostringstream output;
  output << std::ifstream("/proc/self/fd/" + std::to_string(log)).rdbuf();
  close(log);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "its process ended with status " << status << ":\n"
                                     << output.str();
}

class NativeFaults : public NativeContract {
 protected:
  // Either the device is lost for good, and the error names the kernel; or it still works, and the
  // error has the code `survivable` and names the thread.
  void ExpectFault(const std::string& kernel, Code survivable, Mentions words = {}) {
    const bool alone = testing::UnitTest::GetInstance()->test_to_run_count() == 1;
    if (device_.info().kind != DeviceKind::kCpu && !alone) {
      EXPECT_TRUE(PassesAlone());
      return;
    }
    const Pipeline pipeline = BuildPtx("faults", kernel);
    const Buffer word = Upload(Words{0});
    Launch(pipeline, OneWorkgroup(40), {word, 40});
    EXPECT_EQ(Download(word), Words{40});
    Code code = Code::kUnknown;
    try {
      Launch(pipeline, OneWorkgroup(40), {word, 37});
      FAIL() << "the launch succeeded";
    } catch (const Error& error) {
      code = error.code();
      EXPECT_TRUE(Fails(code == Code::kAborted ? code : survivable, [] { throw; }, words));
      EXPECT_TRUE(Fails(code, [] { throw; }, {code == Code::kAborted ? kernel : "(37, 0, 0)"}));
    }
    if (code == Code::kAborted) {
      EXPECT_TRUE(Fails(code, [&] { Download(word); }, {kernel}));
      return;
    }
    const LaunchPlan innocent = {
        .grid = {1}, .workgroup_size = {40}, .parameters = Parameters::of(40)};
    EXPECT_EQ(OutputOf(pipeline, innocent, {Words{1}}), Words{41});
  }
};

TEST_F(NativeFaults, ATrapIsAnError) { ExpectFault("trapping", Code::kFailedPrecondition); }

TEST_F(NativeFaults, AFailedAssertionComesBackWithItsMessage) {
  ExpectFault("asserting", Code::kFailedPrecondition, {"n < 8", "k.cu:12"});
}

TEST_F(NativeFaults, AnAccessOutsideEveryAllocationIsAnError) {
  ExpectFault("straying", EveryDeviceChecks() ? Code::kFailedPrecondition : Code::kOutOfRange);
}

}  // namespace
}  // namespace davit::conformance
