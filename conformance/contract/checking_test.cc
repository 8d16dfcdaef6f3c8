// A device that checks: how it is asked for, how a fault fails, and how findings are handed over.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/intended_faults.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

constexpr const char* kStrayLine = "  y[gl_GlobalInvocationID.x + shift] = 7;";

class Checking : public Contract {
 protected:
  void StartChecking(CheckOptions options = {}) {
    Need(DAVIT_CAP_SPIRV);
    Need(DAVIT_CAP_CHECK);
    Reopen({.check = std::move(options)});
  }

  // `body` is line 5.
  Pipeline BuildWith(const std::string& body, const std::string& name = "stray.comp") const {
    const std::string head = R"(#version 450
        layout(local_size_x = 4) in; layout(binding = 0) buffer Y { uint y[]; };
        layout(push_constant) uniform Parameters { uint shift; };
        void main() {)";
    return device_.create_pipeline(Program::from_source(head + "\n" + body + "\n}", name));
  }

  static LaunchPlan Shifted(uint32_t shift) {
    return {.grid = {1}, .parameters = Parameters::of(shift)};
  }

  // Whether the dispatch fails at line 5, and leaves its output as it was.
  static testing::AssertionResult Faults(const Pipeline& pipeline, uint32_t shift,
                                         Words y = Words(4)) {
    const Words before = y;
    const auto run = [&] { dispatch_into(pipeline, Shifted(shift), {}, {y}); };
    const testing::AssertionResult failed = Fails(Code::kFailedPrecondition, run, {".comp:5"});
    return failed ? Same(y, before) : failed;
  }
};

TEST_F(Checking, IsRefusedWithoutTheCapability) {
  const auto open = [&] { Reopen({.check = CheckOptions()}); };
  if (device_.has(DAVIT_CAP_CHECK)) {
    open();
    EXPECT_TRUE(device_.take_findings().empty());
  } else {
    EXPECT_TRUE(Lacks(DAVIT_CAP_CHECK, open));
  }
}

TEST_F(Checking, ADeviceThatDoesNotCheckHasNoFindingsToGive) {
  if (EveryDeviceChecks()) Skip("needs a device that does not check");
  EXPECT_TRUE(Fails(Code::kFailedPrecondition, [&] { device_.take_findings(); }, {"DAVIT_CHECK"}));
}

TEST_F(Checking, AFaultFailsItsDispatchAndIsFoundOnce) {
  StartChecking();
  const Pipeline pipeline = BuildWith(kStrayLine);
  EXPECT_TRUE(Faults(pipeline, 1, {1, 2, 3, 4}));
  const std::vector<CheckFinding> findings = device_.take_findings();
  ASSERT_EQ(findings.size(), 1U);
  const CheckFinding& finding = findings[0];
  EXPECT_EQ(finding.kind, DAVIT_CHECK_OUT_OF_BOUNDS);
  EXPECT_EQ(finding.kernel, "stray.comp");
  EXPECT_EQ(finding.space, "buffer");
  EXPECT_EQ(finding.variable, "y");
  EXPECT_EQ(finding.index, 4);
  EXPECT_EQ(finding.count, 1U);
  EXPECT_TRUE(finding.json.starts_with(R"({"kind":"out_of_bounds",)")) << finding.json;
  ASSERT_EQ(finding.sites.size(), 1U);
  EXPECT_EQ(finding.sites[0].file, "stray.comp");
  EXPECT_EQ(finding.sites[0].line, 5U);
  EXPECT_TRUE(finding.sites[0].source.ends_with("+ shift] = 7;")) << finding.sites[0].source;
  EXPECT_EQ(finding.sites[0].action, "write");
  EXPECT_EQ(finding.sites[0].invocation[0], 3U);
  EXPECT_TRUE(device_.take_findings().empty());

  Words y(4);
  dispatch_into(pipeline, Shifted(0), {}, {y});
  EXPECT_EQ(y, Words(4, 7));
  EXPECT_TRUE(device_.take_findings().empty());
}

TEST_F(Checking, RepeatsFailAgainAndCollapse) {
  StartChecking();
  const Pipeline pipeline = BuildWith(kStrayLine);
  for (const uint32_t shift : {1, 1, 3}) EXPECT_TRUE(Faults(pipeline, shift));
  const std::vector<CheckFinding> findings = device_.take_findings();
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].count, 5U);
}

TEST_F(Checking, AFaultInASubmissionIsNotHiddenByLaterWork) {
  StartChecking();
  const Pipeline pipeline = BuildWith(kStrayLine);
  const Buffer y = Upload(Words(4));
  const auto submit_both = [&] {
    queue_.submit(CommandList().dispatch(pipeline, Shifted(2), {y}));
    queue_.run(CommandList().dispatch(pipeline, Shifted(0), {y}));
  };
  EXPECT_TRUE(Fails(Code::kFailedPrecondition, submit_both, {"stray.comp:5"}));
  EXPECT_EQ(device_.take_findings().size(), 1U);
  queue_ = device_.create_queue();
  queue_.run(CommandList().dispatch(pipeline, Shifted(0), {y}));
  EXPECT_EQ(Download(y), Words(4, 7));
}

TEST_F(Checking, TheDefaultStreamServesANewQueueAfterAFault) {
  Need(DAVIT_CAP_INTEROP);
  StartChecking();
  const Pipeline pipeline = BuildWith(kStrayLine);
  const Buffer y = Upload(Words(4));
  const auto run = [&](uint32_t shift) {
    device_.create_queue({.stream = nullptr})
        .run(CommandList().dispatch(pipeline, Shifted(shift), {y}));
  };
  EXPECT_TRUE(Fails(Code::kFailedPrecondition, [&] { run(2); }, {"stray.comp:5"}));
  run(0);
  EXPECT_EQ(Download(y), Words(4, 7));
}

TEST_F(Checking, AFindingQuotesItsOwnKernel) {
  StartChecking();
  for (const auto& [comment, name] : {std::pair(" // one", "first.comp"),
                                      {" // two", "first.comp"},
                                      {" // two", "second.comp"}}) {
    EXPECT_TRUE(Faults(BuildWith(std::string(kStrayLine) + comment, name), 1));
    const CheckSite site = device_.take_findings().at(0).sites.at(0);
    EXPECT_EQ(site.file, name);
    EXPECT_TRUE(site.source.ends_with(comment)) << site.source;
  }
}

TEST_F(Checking, AnIgnoredKindIsNoFault) {
  StartChecking({.ignored = {DAVIT_CHECK_OUT_OF_BOUNDS}});
  Words y(4);
  dispatch_into(BuildWith(kStrayLine), Shifted(1), {}, {y});
  EXPECT_EQ(y, (Words{0, 7, 7, 7}));
  EXPECT_TRUE(device_.take_findings().empty());
  EXPECT_TRUE(Faults(BuildWith("y[gl_GlobalInvocationID.x] = 7 / shift;"), 0));
  EXPECT_TRUE(Refused([&] { StartChecking({.ignored = {"races"}}); }, {"races"}));
}

TEST_F(Checking, TheStepBudgetEndsAnEndlessKernel) {
  StartChecking({.step_budget = 10'000});
  EXPECT_TRUE(Faults(
      BuildWith("uint n = 1; while (n != 0) n += shift; y[gl_LocalInvocationID.x] = n;"), 2));
  EXPECT_EQ(device_.take_findings().at(0).kind, DAVIT_CHECK_STEP_BUDGET);
}

TEST_F(Checking, ASinkMayCallDavit) {
  StartChecking();
  const Pipeline pipeline = BuildWith(kStrayLine);
  EXPECT_TRUE(Faults(pipeline, 1));
  struct Visit {
    const Device& device;
    const Pipeline& pipeline;
    int calls = 0;
  } visit = {device_, pipeline};
  const auto sink = [](void* context, const DavitCheckFinding* finding) {
    Visit& own = *static_cast<Visit*>(context);
    ++own.calls;
    EXPECT_TRUE(Faults(own.pipeline, 2));
    EXPECT_EQ(own.device.take_findings().at(0).count, 2U);
    EXPECT_EQ(finding->count, 1U);
  };
  check(api_.device_findings(device_.handle(), sink, &visit));
  EXPECT_EQ(visit.calls, 1);
  EXPECT_TRUE(Refused(api_.device_findings(device_.handle(), nullptr, nullptr)));
}

}  // namespace
}  // namespace davit::conformance
