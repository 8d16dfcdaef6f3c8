// What a batch or a future leaves behind: after a failure, and where its items share memory.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

// A hit, four misses and a twin of the first of those. The last item writes over its own input.
class BrokenBatch : public SimulatedDevice, public testing::WithParamInterface<uint32_t> {
 protected:
  static constexpr uint32_t kUntouched = 7;
  static constexpr uint64_t kMisses = 4;

  void SetUp() override {
    SimulatedDevice::SetUp();
    cached_.push_back(AddPipeline(device(), OutputCache::kAuto));
    for (size_t item = 0; item < amounts_.size(); ++item) {
      Words& output = item + 1 == amounts_.size() ? input_ : outputs_[item];
      batch_.push_back({.pipeline = &cached_.front(),
                        .launch = Adding(amounts_[item], GetParam()),
                        .inputs = {input_},
                        .outputs = {output}});
    }
    dispatch(cached_.front(), batch_.front().launch, {input_});
    ClearRecords();
  }

  void TearDown() override {
    cached_.clear();
    SimulatedDevice::TearDown();
  }

  void ExpectFailure(const Failure& failure, Code code, const std::string& cause) {
    Fail(failure);
    ExpectError(code, cause, [&] { dispatch_into(batch_); });
    EXPECT_GE(CallCount("cuLaunchKernel"), failure.nth);
    for (const Words& output : outputs_) EXPECT_TRUE(output == Words(GetParam(), kUntouched));
    EXPECT_TRUE(input_ == Rising(GetParam()));
    EXPECT_EQ(device().counters().at("output_cache_stores"), 1U);
  }

  void ExpectSuccess() {
    ClearRecords();
    dispatch_into(batch_);
    EXPECT_EQ(CallCount("cuLaunchKernel"), kMisses);
    for (size_t item = 0; item < outputs_.size(); ++item) {
      EXPECT_TRUE(outputs_[item] == Rising(GetParam(), amounts_[item])) << "item " << item;
    }
    EXPECT_TRUE(input_ == Rising(GetParam(), amounts_.back()));
  }

 private:
  const Words amounts_ = {1, 2, 3, 2, 4, 5};
  Words input_ = Rising(GetParam());
  std::vector<Words> outputs_{amounts_.size() - 1, Words(GetParam(), kUntouched)};
  std::vector<Pipeline> cached_;  // One, which must end before the fixture looks for leaks.
  std::vector<Dispatch> batch_;
};

TEST_P(BrokenBatch, TouchesNoOutputStoresNothingAndRunsWhenTriedAgain) {
  for (uint64_t nth = 2; nth <= kMisses; ++nth) {
    ExpectFailure({.call = "cuLaunchKernel", .nth = nth}, Code::kInternal, "add.comp");
  }
  ExpectSuccess();
}

TEST_P(BrokenBatch, TouchesNoOutputWhenTheDeviceIsLost) {
  ExpectFailure({.call = "cuLaunchKernel",
                 .nth = kMisses,
                 .error = CUDA_ERROR_ILLEGAL_ADDRESS,
                 .kind = Failure::Kind::kFault},
                Code::kAborted, "was lost");
}

// Words in each binding: few enough to be used in place, and enough for several threads.
INSTANTIATE_TEST_SUITE_P(Sizes, BrokenBatch, testing::Values(100U, 80U << 10));

using BrokenFuture = SimulatedDevice;

TEST_F(BrokenFuture, ThrowsFromEveryWaitAndTellsEveryCallback) {
  const AsyncDispatch item = {.pipeline = &add(), .launch = Adding(1, 3), .inputs = {Rising(3)}};
  std::vector<std::string> told;
  const auto tell = [&](const Error* failure) {
    told.emplace_back(failure == nullptr ? "success" : failure->what());
  };
  Fail({.call = "cuLaunchKernel", .nth = 2});
  {
    HoldAll();
    auto future = dispatch_async({item, item, item});
    future.then(tell);
    ReleaseAll();
    const std::string cause = "CUDA_ERROR_UNKNOWN";
    ExpectError(Code::kInternal, cause, [&] { future.wait(); });
    ExpectError(Code::kInternal, cause, [&] { ADD_FAILURE() << future.is_complete(); });
    ExpectError(Code::kInternal, cause, [&] { future.get(); });
    ExpectError(Code::kInternal, cause, [&] { future.get(); });
    future.then(tell);
  }
  EXPECT_EQ(told.size(), 2U);
  EXPECT_THAT(told, testing::Each(testing::HasSubstr("CUDA_ERROR_UNKNOWN")));
  EXPECT_EQ(dispatch_async({item}).get()[0][0].to_vector<uint32_t>(), Rising(3, 1));
}

TEST_F(BrokenFuture, DoesNotHoldUpTheNextInItsLine) {
  const Pipeline keep = device().create_pipeline(
      AddProgram(), {.plan = reflect(AddProgram()).set_role("result", Role::kPersistent)});
  const Buffer kept = BufferOf(Words(3));
  Fail({.call = "cuLaunchKernel"});
  const auto failed = dispatch_async(keep, Adding(1, 3), {Rising(3)}, {kept});
  dispatch_async(keep, Adding(2, 2), {Rising(3)}, {kept}).wait();
  ExpectError(Code::kInternal, "add.comp", [&] { failed.wait(); });
  EXPECT_THAT(queue().read<uint32_t>(kept), testing::ElementsAre(2, 3, 0));
}

using AliasedBatch = SimulatedDevice;

TEST_F(AliasedBatch, StoresNoResultUnderAnInputThatAPersistentBindingChanged) {
  constexpr uint32_t kCount = 1024;
  const Pipeline keep = device().create_pipeline(
      AddProgram(), {.plan = reflect(AddProgram()).set_role("result", Role::kPersistent)});
  const Pipeline cached = AddPipeline(device(), OutputCache::kAuto);
  const Buffer kept = BufferOf(Words(kCount), Memory::kHost);
  const Words input = {0};
  // The cache's hash does not sample this word.
  const BufferRange word = kept.range(64, 4);
  dispatch({{.pipeline = &keep, .launch = Adding(10, 1), .inputs = {input}, .persistent = {word}},
            {.pipeline = &cached, .launch = Adding(1, kCount), .inputs = {kept.host<uint32_t>()}}});

  const Words changed = queue().read<uint32_t>(kept);
  EXPECT_EQ(changed[16], 10U);
  EXPECT_EQ(dispatch(cached, Adding(1, kCount), {changed})[0].to_vector<uint32_t>()[16], 11U);
}

}  // namespace
}  // namespace davit::cuda::simulator
