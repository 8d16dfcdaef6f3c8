// Runs the fuzz targets without libFuzzer, so that they and their seeds stay in working order.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "driver_api/testing/paths.h"
#include "tools/fuzzing/target.h"

namespace davit::fuzz {
namespace {

const std::filesystem::path kRoot = test::kSourceRoot;

std::vector<Target> AllTargets() {
  return {AmberTarget(), BinaryTarget(), CacheTarget(), NpyTarget(), PtxTarget(), SpirvTarget()};
}

Inputs SeedsOf(const Target& target) {
  // The cases' own kernels are compiled by other tests, and would take most of this one's time.
  const bool compiles = std::string(target.name) != "amber";
  return target.seeds({kRoot / (compiles ? "conformance/kernels" : "conformance/cases")});
}

TEST(FuzzTargets, AcceptNearlyAllOfTheirSeeds) {
  for (const Target& target : AllTargets()) {
    const Inputs seeds = SeedsOf(target);
    const size_t accepted = std::ranges::count_if(seeds, target.run);
    EXPECT_GE(seeds.size(), 10) << target.name;
    // A value that is chosen for a constant may be refused.
    EXPECT_GE(accepted, seeds.size() * 4 / 5) << target.name;
  }
}

TEST(FuzzTargets, KeepTheirPromisesOnInputsThatOnceBrokeThem) {
  for (const Target& target : AllTargets()) {
    EXPECT_FALSE(target.run("")) << target.name;
    for (const std::string& input :
         FilesUnder({kRoot / "tools/fuzzing/regressions" / target.name}, "")) {
      EXPECT_NO_THROW(target.run(input)) << target.name;
    }
  }
}

TEST(FuzzTargets, AGoodShareOfMutatedSpirvStillCompiles) {
  const Target target = SpirvTarget();
  uint32_t tries = 0;
  uint32_t accepted = 0;
  for (const std::string& seed : SeedsOf(target)) {
    for (int round = 0; round < 3; ++round) {
      std::string input = seed;
      if (target.mutate(input, ++tries * 2654435761U) && input != seed && target.run(input)) {
        ++accepted;
      }
    }
  }
  EXPECT_GT(accepted, tries / 4);
}

}  // namespace
}  // namespace davit::fuzz
