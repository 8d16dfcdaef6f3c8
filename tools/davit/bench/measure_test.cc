#include "tools/davit/bench/measure.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "tools/davit/bench/workload.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

class FixedContender : public Contender {
 public:
  FixedContender(const char* name, Workload::Words output)
      : Contender(name), output_(std::move(output)) {}

  void Run(uint32_t repeats) override { total_repeats_ += repeats; }
  Workload::Words ReadOutput() override { return output_; }
  uint64_t total_repeats() const { return total_repeats_; }

 private:
  Workload::Words output_;
  uint64_t total_repeats_ = 0;
};

Workload::Words RightOutput(const Workload& workload) {
  Workload::Words output = workload.BlankOutput();
  workload.loop(workload.inputs, output);
  return output;
}

TEST(Workload, OneWrongElementFailsTheCheck) {
  for (const Workload& workload : {SaxpyWorkload(100), MatmulWorkload(33)}) {
    const Workload::Words right = RightOutput(workload);
    EXPECT_TRUE(workload.is_right(workload.inputs, right));
    EXPECT_FALSE(workload.is_right(workload.inputs, workload.BlankOutput()));
    for (const size_t place : {size_t{0}, right.size() / 2, right.size() - 1}) {
      Workload::Words wrong = right;
      wrong[place] = AsWord(AsFloat(wrong[place]) + 0.001F);
      EXPECT_FALSE(workload.is_right(workload.inputs, wrong)) << workload.kernel << " " << place;
    }
  }
}

TEST(Compare, BothSidesDoTheSameWorkAndAreChecked) {
  const Workload workload = SaxpyWorkload(8);
  FixedContender right("right", RightOutput(workload));
  FixedContender idle("idle", workload.BlankOutput());
  EXPECT_THAT([&] { Compare("row", workload, right, &idle); },
              testing::ThrowsMessage<Failure>(testing::HasSubstr("idle gave a wrong result")));
  EXPECT_EQ(right.total_repeats(), idle.total_repeats());
}

TEST(Compare, AMissingBaselineGivesNoRatio) {
  const Workload workload = SaxpyWorkload(8);
  FixedContender right("right", RightOutput(workload));
  const Measurement row = Compare("row", workload, right, nullptr);
  EXPECT_EQ(row.baseline, "missing");
  EXPECT_FALSE(row.baseline_seconds.has_value());
}

TEST(Measurement, ATargetIsARatioPlusAConstant) {
  Measurement row = {.seconds = 3.3, .baseline_seconds = 2};
  EXPECT_EQ(row.MeetsTarget(), std::nullopt);
  row.target = {.time_ratio = 1.2, .plus_seconds = 1};
  EXPECT_EQ(row.MeetsTarget(), true);
  row.seconds = 3.5;
  EXPECT_EQ(row.MeetsTarget(), false);
  row.baseline_seconds.reset();
  EXPECT_EQ(row.MeetsTarget(), std::nullopt);
}

TEST(Workload, AChainWithOtherIncrementsFailsTheCheck) {
  const Workload workload = ChainWorkload({.first_increment = 1, .stride = 7});
  EXPECT_TRUE(workload.is_right(workload.inputs, RightOutput(workload)));
  EXPECT_FALSE(workload.is_right(workload.inputs,
                                 RightOutput(ChainWorkload({.first_increment = 2, .stride = 7}))));
}

}  // namespace
}  // namespace davit::cli
