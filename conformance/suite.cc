#include "conformance/suite.h"

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "conformance/amber/runner.h"
#include "conformance/case_files.h"
#include "conformance/embedded.h"
#include "conformance/faults/seeded.h"
#include "conformance/intended_faults.h"
#include "conformance/native/trial.h"
#include "conformance/outcome.h"
#include "conformance/report.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// GoogleTest has no way to hand a test an argument.
std::string& ChosenBackend() {
  static std::string name;
  return name;
}

std::string FullName(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

class CaseTest : public testing::Test {
 public:
  CaseTest(const EmbeddedFile& file, amber::Launching launching)
      : file_(file), launching_(launching) {}

  void TestBody() override {
    const Outcome outcome = RunOnce();
    if (outcome.verdict == Verdict::kSkipped) GTEST_SKIP() << outcome.reason;
    if (outcome.verdict == Verdict::kFailed) ADD_FAILURE_AT(nullptr, -1) << outcome.reason;
    if (EveryDeviceChecks() && !HasFailure()) ExpectIntendedFaults();
  }

 private:
  Outcome RunOnce() const {
    const std::string path(file_.path);
    return amber::RunCase(Backend::open(BackendUnderTest()), path, file_.text, IsUnderDefined(path),
                          launching_);
  }

  // The case has passed with all of them ignored, so only a finding can fail it now.
  void ExpectIntendedFaults() const {
    const std::vector<std::string> kinds =
        IntendedFaults(FullName(*testing::UnitTest::GetInstance()->current_test_info()));
    for (const std::string& kind : kinds) {
      std::vector<std::string> others = kinds;
      std::erase(others, kind);
      IgnoreFaults(others);
      if (RunOnce().verdict == Verdict::kFailed) continue;
      ADD_FAILURE_AT(nullptr, -1) << "its fault of the kind " << kind << " was not found";
    }
  }

  EmbeddedFile file_;
  amber::Launching launching_;
};

// "cases/defined/tall_grid.amber" becomes the test "cases/defined.tall_grid", after `prefix`.
void RegisterCases(const std::string& prefix, amber::Launching launching) {
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    const std::filesystem::path path = file.path;
    if (path.extension() != ".amber") continue;
    testing::RegisterTest((prefix + path.parent_path().string()).c_str(), path.stem().c_str(),
                          nullptr, nullptr, __FILE__, __LINE__, [file, launching] {
                            return std::make_unique<CaseTest>(file, launching).release();
                          });
  }
}

class Reporter : public testing::EmptyTestEventListener {
 public:
  explicit Reporter(Report& report) : report_(report) {}

  void OnTestStart(const testing::TestInfo& test) override {
    report_.Begin(FullName(test));
    if (!EveryDeviceChecks()) return;
    const std::vector<std::string> kinds = IntendedFaults(FullName(test));
    IgnoreFaults(kinds);
    std::string remark;
    for (const std::string& kind : kinds) remark += (remark.empty() ? "ignoring " : ", ") + kind;
    if (!remark.empty()) Remark(remark);
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    Outcome outcome;
    if (result.Skipped()) outcome.verdict = Verdict::kSkipped;
    if (result.Failed()) outcome.verdict = Verdict::kFailed;
    for (int i = 0; i < result.total_part_count(); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      if (part.failed() && part.file_name() != nullptr) {
        outcome.reason += std::filesystem::path(part.file_name()).filename().string() + ":" +
                          std::to_string(part.line_number()) + ": ";
      }
      outcome.reason += std::string(part.summary()) + (result.Failed() ? "\n" : "");
    }
    if (outcome.verdict == Verdict::kPassed) {
      outcome.reason = result.test_property_count() == 0 ? "" : result.GetTestProperty(0).value();
    }
    report_.End(outcome);
  }

 private:
  Report& report_;
};

}  // namespace

const std::string& BackendUnderTest() { return ChosenBackend(); }

void Remark(const std::string& text) { testing::Test::RecordProperty("remark", text); }

void RunSuite(const std::string& backend, Report& report) {
  ChosenBackend() = backend;
  RegisterCases("", amber::Launching::kDirect);
  RegisterCases("indirect/", amber::Launching::kIndirect);
  RegisterSamples();
  RegisterSeededFaults();
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  const std::unique_ptr<testing::TestEventListener> printer(
      listeners.Release(listeners.default_result_printer()));
  Reporter reporter(report);
  listeners.Append(&reporter);
  const bool passed = RUN_ALL_TESTS() == 0;
  listeners.Release(&reporter);
  if (!passed && !report.failed()) {
    report.Fail("the suite", "GoogleTest failed outside any test");
  }
}

}  // namespace davit::conformance
