// How faults become findings, and what those say.

#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "backends/null/checker/ledger.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/test_launch.h"

namespace davit::null::check {
namespace {

class Findings : public testing::Test {
 protected:
  OwnedFinding Only() {
    EXPECT_EQ(launch_.Finish().code(), absl::StatusCode::kFailedPrecondition);
    const std::vector<OwnedFinding> findings = session_.TakeFindings();
    EXPECT_EQ(findings.size(), 1);
    return findings.at(0);
  }

  Session session_;
  TestLaunch launch_{session_};
  Checker::Group& group_ = launch_->Start(23);
};

TEST_F(Findings, ALaunchWithoutAFaultSucceeds) {
  launch_->End(group_);
  EXPECT_EQ(launch_.Finish(), absl::OkStatus());
  EXPECT_TRUE(session_.TakeFindings().empty());
  EXPECT_EQ(CounterOf(session_, "checked_launches"), 1);
}

TEST_F(Findings, OutOfBoundsGivesTheIndexTheLengthAndTheInvocation) {
  launch_->OutOfBounds(group_, 20, 3 + 16 * 2 + 128, Action::kWrite,
                       {Space::kWorkgroup, "tile", 64, 64});
  EXPECT_EQ(launch_.Finish().message(),
            "k.comp:2: out of bounds write to tile[64]: the workgroup array has 64 elements\n"
            "  k.comp:2: written by invocation (3, 2, 1) of workgroup (3, 2, 1)\n"
            "      2 | second();\n"
            "  note: the only occurrence in k.comp\n"
            "  help: test the index before the access, or make the array larger\n"
            "1 finding in k.comp");
  const OwnedFinding finding = session_.TakeFindings().at(0);
  EXPECT_EQ(finding.kind, DAVIT_CHECK_OUT_OF_BOUNDS);
  EXPECT_EQ(finding.space, "workgroup");
  EXPECT_EQ(finding.variable, "tile");
  EXPECT_EQ(finding.index, 64);
  EXPECT_EQ(finding.message.find('\n'), std::string::npos);
  ASSERT_EQ(finding.sites.size(), 1);
  EXPECT_EQ(finding.sites[0].source, "  second();");
  EXPECT_EQ(finding.sites[0].action, "write");
}

TEST_F(Findings, AnIndexJustBelowTwoToThe32HasProbablyWrapped) {
  launch_->OutOfBounds(group_, 20, 0, Action::kRead, {Space::kBuffer, "data", 0xffffffff, 8});
  EXPECT_EQ(Only().message,
            "out of bounds read of data[4294967295]: the buffer has 8 elements; an unsigned index "
            "has probably wrapped below zero, so test it before subtracting");
}

TEST_F(Findings, ARaceShowsBothAccessesAndIsOneFindingInEitherOrder) {
  const auto access = [&](SiteId site, Action action, uint32_t subgroup, uint64_t word) {
    Accesses accesses = launch_.Words(site, Space::kWorkgroup, action, 1, word);
    accesses.subgroup = subgroup;
    PerLane<Origin> origins = {};
    if (action == Action::kWrite) return launch_->Write(group_, accesses, nullptr);
    launch_->Read(group_, accesses, origins.data());
  };
  access(10, Action::kWrite, 0, 5);
  access(30, Action::kRead, 1, 5);
  access(31, Action::kRead, 1, 6);
  access(11, Action::kWrite, 0, 6);
  EXPECT_EQ(Only().text,
            "k.comp:3: data race on data[5] in workgroup memory\n"
            "  k.comp:3: read by invocation (0, 2, 0) of workgroup (3, 2, 1)\n"
            "      3 | third();\n"
            "  k.comp:1: written earlier by invocation (0, 0, 0) of workgroup (3, 2, 1)\n"
            "      1 | first();\n"
            "  note: the first of 2 occurrences in k.comp\n"
            "  help: put a barrier between the two accesses, or make both atomic");
}

TEST_F(Findings, AReadThatARaceLeavesUninitialisedIsOnlyARace) {
  PerLane<Origin> origins = {};
  launch_->Read(group_, launch_.Words(10, Space::kWorkgroup, Action::kRead, 1, 1), origins.data());
  launch_->UsesUninitialized(group_, 20, 0, origins[0], Use::kBranch);
  launch_->Write(group_, launch_.Words(30, Space::kWorkgroup, Action::kWrite, 2, 0), nullptr);
  EXPECT_EQ(Only().kind, DAVIT_CHECK_RACE);
}

TEST_F(Findings, TwoSitesOnOneLineQuoteItOnce) {
  launch_->DivergentBarrier(group_, 20, 0, 17, std::nullopt);
  const OwnedFinding finding = Only();
  EXPECT_TRUE(finding.text.starts_with(
      "k.comp:2: a barrier that only some invocations reach\n"
      "  k.comp:2: reached by invocation (0, 0, 0) of workgroup (3, 2, 1)\n"
      "  k.comp:2: missed by invocation (1, 1, 0) of workgroup (3, 2, 1)\n"
      "      2 | second();\n  note: "))
      << finding.text;
  EXPECT_EQ(finding.sites.at(1).action, "miss");
}

TEST_F(Findings, WithoutLinesEachInstructionIsAFindingThatNamesIt) {
  for (const SiteId site : {1, 2, 1}) launch_->DivisionByZero(group_, site, 0);
  EXPECT_TRUE(absl::EndsWith(launch_.Finish().message(), "\n2 findings in k.comp"));
  const std::vector<OwnedFinding> findings = session_.TakeFindings();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].count, 2);
  EXPECT_TRUE(findings[1].text.starts_with("k.comp: integer division by zero\n"));
  EXPECT_TRUE(absl::StrContains(findings[1].text, "| instruction 2\n"));
}

TEST_F(Findings, RepeatsOnALineAreCountedAndNotPutIntoWords) {
  for (const SiteId site : {10, 11}) launch_->DivisionByZero(group_, site, 7);
  const uint64_t questions = launch_.questions();
  for (uint32_t i = 0; i < 1000; ++i) launch_->DivisionByZero(group_, 10 + i % 2, i);
  EXPECT_EQ(launch_.questions(), questions);
  const OwnedFinding finding = Only();
  EXPECT_EQ(finding.count, 1002);
  EXPECT_EQ(finding.sites[0].invocation[0], 7);
}

TEST_F(Findings, AFloodIsCutShortAndHidesNoOtherKind) {
  for (SiteId line = 1; line <= Ledger::kMostOfAKind + 5; ++line) {
    launch_->DivisionByZero(group_, 10 * line, 0);
  }
  launch_->Trap(group_, 10, 0, "assertion failed");
  const std::string message(launch_.Finish().message());
  const std::vector<std::string> lines = absl::StrSplit(message, '\n');
  EXPECT_LE(lines.size(), 51);
  EXPECT_EQ(lines.back(),
            "101 findings in k.comp, of which 10 are shown; too many places have faults, so 5 "
            "occurrences at others were left out");
  EXPECT_TRUE(absl::StrContains(message, "k.comp:1: trap: assertion failed\n"));
  EXPECT_TRUE(
      session_.TakeFindings().back().text.ends_with("5 occurrences at others were left out"));
}

TEST(CheckSession, AddsUpLaunchesUntilItsFindingsAreTaken) {
  Session session;
  const auto divide = [&] {
    TestLaunch launch(session);
    launch->DivisionByZero(launch->Start(0), 10, 0);
    EXPECT_FALSE(launch.Finish().ok());
  };
  divide();
  divide();
  EXPECT_EQ(session.TakeFindings().at(0).count, 2);
  EXPECT_TRUE(session.TakeFindings().empty());
  divide();
  EXPECT_EQ(session.TakeFindings().at(0).count, 1);
  EXPECT_EQ(CounterOf(session, "check_findings"), 2);
}

TEST(CheckSession, KeepsABoundedNumberAndSaysSo) {
  Session session;
  for (uint32_t line = 1; line <= Session::kMostOfAKind + 1; ++line) {
    EXPECT_FALSE(session.Report({{.facts = {.count = 1, .sites = {{.line = line}}}}}).ok());
  }
  const std::vector<OwnedFinding> findings = session.TakeFindings();
  EXPECT_EQ(findings.size(), Session::kMostOfAKind);
  EXPECT_TRUE(findings.back().text.ends_with("1 occurrence at others was left out"));
}

TEST(CheckOptions, TheBudgetStartsAgainWhenAWorkgroupEnds) {
  Session session(Options::From({.step_budget = 100}).value());
  TestLaunch launch(session);
  Checker::Group& spinning = launch->Start(0);
  EXPECT_TRUE(launch->Spend(100));
  launch->End(launch->Start(1));
  EXPECT_TRUE(launch->Spend(100));
  EXPECT_FALSE(launch->Spend(1));
  launch->OutOfSteps(spinning, 10, 0);
  EXPECT_TRUE(absl::StartsWith(launch.Finish().message(),
                               "k.comp:1: step budget spent: no workgroup has ended in 100 steps"));
}

TEST(CheckOptions, IgnoredKindsAreNotReportedAndTakeNoMemory) {
  Session session(
      Options::From({.ignored = {"out_of_bounds", "race", "uninitialized", "divergent_barrier",
                                 "division_by_zero", "step_budget"},
                     .step_budget = 1})
          .value());
  TestLaunch launch(session);
  Checker::Group& group = launch->Start(0);
  PerLane<Origin> origins = {};
  EXPECT_EQ(
      launch->Read(group, launch.Words(10, Space::kWorkgroup, Action::kRead, 3, 1), origins.data()),
      0);
  launch->Write(group, launch.Words(20, Space::kWorkgroup, Action::kWrite, 3, 0), nullptr);
  EXPECT_EQ(launch->UnwrittenValue(group, 10, 0, "sum"), kDefined);
  launch->OutOfBounds(group, 10, 0, Action::kRead, {});
  launch->DivergentBarrier(group, 10, 0, 1, 20);
  launch->DivisionByZero(group, 10, 0);
  EXPECT_TRUE(launch->Spend(1000));
  launch->End(group);
  EXPECT_EQ(launch.Finish(), absl::OkStatus());
  EXPECT_EQ(CounterOf(session, "check_peak_bytes"), 0);
}

TEST(CheckOptions, ATrapOrAnUnknownKindCannotBeIgnored) {
  EXPECT_EQ(Options::From({.ignored = {"races"}}).status(),
            absl::InvalidArgumentError(
                "null: the checker cannot ignore \"races\", which is not a kind of fault; it can "
                "ignore out_of_bounds, race, uninitialized, divergent_barrier, division_by_zero, "
                "step_budget"));
  EXPECT_TRUE(
      absl::StrContains(Options::From({.ignored = {"trap"}}).status().message(), "on a GPU"));
}

}  // namespace
}  // namespace davit::null::check
