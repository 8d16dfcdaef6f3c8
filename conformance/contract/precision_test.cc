// Each float operation against Vulkan's precision table.

#include "conformance/sweep/precision.h"

#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/sweep/operation.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Precision : public Contract, public testing::WithParamInterface<sweep::PrecisionKey> {};

void PrintFindings(const std::vector<sweep::Finding>& findings) {
  std::ostringstream text;
  text << "\n  Worst errors where Vulkan bounds them:   ULP   of the bound   samples\n";
  for (const sweep::Finding& finding : findings) {
    text << "    " << std::left << std::setw(30) << finding.name << std::right << std::defaultfloat
         << std::setprecision(3) << std::setw(12) << finding.worst_ulps << std::fixed
         << std::setprecision(1) << std::setw(14) << 100 * finding.worst_share << "%"
         << std::setw(10) << finding.bounded << "\n";
  }
  std::cout << text.str();
}

TEST_P(Precision, MeetsVulkansTable) {
  const sweep::PrecisionKey& key = GetParam();
  Need(DAVIT_CAP_SPIRV);
  for (const sweep::Type type : PrecisionSweep(key).Types()) {
    if (type.bytes != 4) Need(sweep::NameOf(type));
  }
  if (key.fast_math) Need(DAVIT_CAP_FAST_MATH);
  if (key.has_controls) {
    Need(DAVIT_CAP_FLOAT_CONTROLS);
    Need(DAVIT_CAP_DEFINED_RESULTS);  // Others may have only some of the modes.
  }
  const std::vector<sweep::Finding> findings =
      MeasurePrecision(device_, key, device_.has(DAVIT_CAP_DEFINED_RESULTS));
  PrintFindings(findings);
  for (const sweep::Finding& finding : findings) {
    EXPECT_GT(finding.bounded, 0) << finding.name << " was never checked; take more samples";
    EXPECT_EQ(finding.failures, 0) << finding.name << " " << finding.first_failure;
  }
}

INSTANTIATE_TEST_SUITE_P(Sweeps, Precision, testing::ValuesIn(sweep::PrecisionKeys()),
                         [](const auto& test) { return NameOf(test.param); });

}  // namespace
}  // namespace davit::conformance
