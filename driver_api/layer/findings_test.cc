#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "base/check_finding.h"
#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

// A plugin whose every dispatch has the fault `next`.
class CheckingLayer : public ShimTest {
 protected:
  CheckingLayer() {
    capabilities.push_back(DAVIT_CAP_CHECK);
    pending.clear();
    next = {.kind = "race", .kernel = "k", .count = 2, .sites = {{.file = "k.comp", .line = 3}}};
    table.device_open = [](DavitBackend backend, const DavitDeviceDesc* desc, DavitDevice* device) {
      asked = {};
      if (const DavitCheckDesc* given = desc->check) {
        asked.ignored.assign(given->ignored, given->ignored + given->ignored_count);
        asked.step_budget = given->step_budget;
      }
      return example.device_open(backend, desc, device);
    };
    table.dispatch = [](DavitDevice, const DavitDispatch*, uint32_t, uint32_t) {
      pending.push_back(next);
      return PluginError(DAVIT_FAILED_PRECONDITION, "a fault");
    };
    table.device_findings = [](DavitDevice, void (*sink)(void*, const DavitCheckFinding*),
                               void* context) -> DavitError* {
      for (const OwnedFinding& finding : std::exchange(pending, {})) finding.Deliver(sink, context);
      return nullptr;
    };
  }

  static Device OpenChecking(CheckOptions options = {}) {
    return Device::open(kShimPlugin, {.check = std::move(options)});
  }

  static void Fault(const Device& device, const char* words = "a fault") {
    const std::vector<float> x(4);
    EXPECT_FAILURE(kFailedPrecondition, words, dispatch(Saxpy(device), SaxpyLaunch(4), {x, x}));
  }

  static std::vector<std::string> LinesOfReport(const std::string& path) {
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) lines.push_back(line);
    return lines;
  }

  static inline CheckOptions asked;
  static inline OwnedFinding next;
  static inline std::vector<OwnedFinding> pending;
};

TEST_F(CheckingLayer, TheEnvironmentAddsToTheHostsOptions) {
  SetVariable("DAVIT_CHECK_IGNORE", "race, trap,");
  SetVariable("DAVIT_CHECK_STEPS", "500");
  SetVariable("DAVIT_CHECK", "0");
  EXPECT_FAILURE(kFailedPrecondition, "does not check", Open().take_findings());
  OpenChecking({.ignored = {"uninitialized"}, .step_budget = 9});
  EXPECT_THAT(asked.ignored, testing::ElementsAre("uninitialized", "race", "trap"));
  EXPECT_EQ(asked.step_budget, 9U);
  SetVariable("DAVIT_CHECK", "1");
  EXPECT_TRUE(Open().take_findings().empty());
  EXPECT_EQ(asked.step_budget, 500U);
}

TEST_F(CheckingLayer, BadOptionsAreRefusedByName) {
  for (const char* steps : {"0", "-1", "1e9", "99999999999999999999"}) {
    SetVariable("DAVIT_CHECK_STEPS", steps);
    EXPECT_INVALID("DAVIT_CHECK_STEPS", OpenChecking());
  }
  SetVariable("DAVIT_CHECK_STEPS", "");
  SetVariable("DAVIT_CHECK_REPORT", folder_ / "no" / "report");
  EXPECT_FAILURE(kFailedPrecondition, "DAVIT_CHECK_REPORT", OpenChecking());

  const Backend backend = Backend::open(kShimPlugin);
  DavitCheckDesc checks = {.size = sizeof(checks), .ignored_count = 1};
  const DavitDeviceDesc desc = {.size = sizeof(desc), .check = &checks};
  DavitDevice device = nullptr;
  const auto open = [&] { check(davit_api()->device_open(backend.handle(), &desc, &device)); };
  EXPECT_INVALID("DavitCheckDesc.ignored is null", open());
  const char* const no_kind = nullptr;
  checks.ignored = &no_kind;
  EXPECT_INVALID("a kind", open());
  checks.size = 0;
  EXPECT_INVALID("DavitCheckDesc", open());
  SetVariable("DAVIT_CHECK", "yes");
  EXPECT_INVALID("DAVIT_CHECK is \"yes\"", Open());
}

TEST_F(CheckingLayer, AnOlderPluginCannotCheck) {
  table.size = offsetof(DavitApi, device_findings);
  EXPECT_FAILURE(kFailedPrecondition, "lacks device_findings", Open());
  capabilities.pop_back();
  EXPECT_FAILURE(kUnimplemented, "use the null backend", OpenChecking());
  EXPECT_FAILURE(kFailedPrecondition, "does not check", Open().take_findings());
  SetVariable("DAVIT_CHECK", "1");
  EXPECT_FAILURE(kUnimplemented, "DAVIT_CHECK=1 needs", Open());
}

TEST_F(CheckingLayer, AutoTakesNullToCheck) {
  if (!HAS_NULL_BACKEND) GTEST_SKIP() << "needs the null backend";
  SetVariable("DAVIT_BACKEND", "");
  EXPECT_THAT(Device::open("", {.check = CheckOptions()}).backend().info().choice,
              testing::HasSubstr("checker"));
  SetVariable("DAVIT_CHECK", "1");
  const Device device = Device::open();
  EXPECT_EQ(device.backend().info().name, "null");
  EXPECT_THAT(device.backend().info().choice, testing::HasSubstr("DAVIT_CHECK=1"));
  EXPECT_TRUE(device.take_findings().empty());
}

TEST_F(CheckingLayer, EveryDeviceOfAutoCheckChecks) {
  if (!HAS_NULL_BACKEND) GTEST_SKIP() << "needs the null backend";
  EXPECT_TRUE(Device::open("auto:check").take_findings().empty());
  SetVariable("DAVIT_BACKEND", "auto:check");
  EXPECT_TRUE(Device::open().take_findings().empty());
}

TEST_F(CheckingLayer, AnUnknownKindIsBlamedOnWhoeverNamedIt) {
  if (!HAS_NULL_BACKEND) GTEST_SKIP() << "needs the null backend";
  SetVariable("DAVIT_CHECK_IGNORE", "race,races");
  EXPECT_INVALID("DAVIT_CHECK_IGNORE: null: the checker cannot ignore \"races\"",
                 Device::open("auto:check"));
  try {
    Device::open("null", {.check = CheckOptions{.ignored = {"bounds"}}});
    ADD_FAILURE() << "it opened";
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::StartsWith("null: the checker cannot ignore \"bounds\""));
  }
}

TEST_F(CheckingLayer, JsonHoldsAnyBytes) {
  next.index = -1;
  next.text = "two\nlines";
  next.sites[0].source = "\t\"\\\xff\xc3\xa9";
  next.sites[0].workgroup = {1, 2, 3};
  const Device device = OpenChecking();
  Fault(device);
  EXPECT_EQ(device.take_findings().at(0).json,
            R"({"kind":"race","kernel":"k","message":"","space":"","variable":"","index":-1,)"
            R"("count":2,"sites":[{"file":"k.comp","line":3,"source":"\u0009\"\\\ufffd)"
            "\xc3\xa9"
            R"(","instruction":"","action":"","workgroup":[1,2,3],"invocation":[0,0,0]}],)"
            R"("text":"two\u000alines"})");
}

TEST_F(CheckingLayer, TheReportGrowsAtEachFailureAndLeavesTheHostItsFindings) {
  const std::string report = Save("report", "earlier\n");
  SetVariable("DAVIT_CHECK_REPORT", report);
  {
    const Device device = OpenChecking();
    Fault(device);
    EXPECT_THAT(LinesOfReport(report),
                testing::ElementsAre("earlier", testing::HasSubstr(R"("index":null,"count":2)")));
    Fault(OpenChecking());
    Fault(device);
    next.sites[0].line = 4;
    Fault(device);
    const std::vector<CheckFinding> findings = device.take_findings();
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].count, 4U);
    EXPECT_EQ(findings[1].json, LinesOfReport(report).at(4));
    pending.push_back(next);  // As from a submission that the host never waits for.
  }
  EXPECT_EQ(LinesOfReport(report).size(), 6U);
}

TEST_F(CheckingLayer, TheReportHasAFaultThatFailsACallOnAPeer) {
  const std::string report = Save("report", "");
  SetVariable("DAVIT_CHECK_REPORT", report);
  const Backend backend = Backend::open(kShimPlugin);
  const Device faulty = Device::open(backend, {.check = CheckOptions()});
  Fault(Device::open(backend));
  EXPECT_EQ(LinesOfReport(report).size(), 1U);
  EXPECT_EQ(faulty.take_findings().size(), 1U);
}

TEST_F(CheckingLayer, AFullReportIsNamedAndLosesNoFinding) {
  SetVariable("DAVIT_CHECK_REPORT", "/dev/full");
  const Device device = OpenChecking();
  Fault(device, "a fault\nDAVIT_CHECK_REPORT: cannot write /dev/full");
  EXPECT_EQ(device.take_findings().size(), 1U);
}

}  // namespace
}  // namespace davit::test
