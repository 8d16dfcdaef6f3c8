// Batches, whose items a backend may serve from its cache or overlap.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Batches = Contract;

TEST_F(Batches, HitsAndMissesEachGetTheirOwnResult) {
  Need(DAVIT_CAP_OUTPUT_CACHE);
  const Pipeline affine = Build("affine");
  std::vector<Words> inputs(12);
  std::vector<Dispatch> batch;
  for (uint32_t i = 0; i < 12; ++i) {
    inputs[i] = RandomWords(3000, i);
    batch.push_back({&affine, AffineLaunch(3000, 3, 1), {inputs[i]}});
    if (i % 3 == 0) dispatch({batch.back()});
  }
  const uint64_t launches = Counter("kernel_launches");
  const std::vector<Outputs> results = dispatch(batch);
  EXPECT_EQ(Counter("output_cache_hits"), 4U);
  EXPECT_EQ(Counter("kernel_launches") - launches, 8U);
  for (uint32_t i = 0; i < 12; ++i) {
    EXPECT_TRUE(Same(results[i][0].to_vector<uint32_t>(), Affine(inputs[i], 3, 1))) << i;
  }
}

TEST_F(Batches, AHitSurvivesTheMissesThatEvictIt) {
  Need(DAVIT_CAP_OUTPUT_CACHE);
  const Pipeline affine = Build("affine", {.output_cache_entries = 1});
  const Words x = RandomWords(500);
  const Words biases = {0, 1, 2, 2, 0, 3};
  std::vector<Dispatch> batch;
  batch.reserve(biases.size());
  for (const uint32_t bias : biases) batch.push_back({&affine, AffineLaunch(500, 3, bias), {x}});
  dispatch({batch[0]});
  const std::vector<Outputs> results = dispatch(batch);
  for (size_t i = 0; i < biases.size(); ++i) {
    EXPECT_TRUE(Same(results[i][0].to_vector<uint32_t>(), Affine(x, 3, biases[i]))) << i;
  }
}

TEST_F(Batches, MixPipelinesAndSizesOfUpToSeveralMebibytes) {
  const Pipeline affine = Build("affine", kUncached);
  const Pipeline step = Build("step", kUncached);
  const Pipeline zeroed = BuildStep(Role::kOutput);
  const Words pool = RandomWords(1'300'100);
  const Words counts = {262'144, 0,       1'300'003, 7,      262'144, 262'144, 1,
                        16'385,  600'001, 1024,      70'000, 262'144, 3,       65'536};
  std::vector<Dispatch> batch;
  for (uint32_t i = 0; i < counts.size(); ++i) {
    const Bytes input(&pool[i], uint64_t{4} * counts[i]);
    if (i % 3 == 0) batch.push_back({&affine, AffineLaunch(counts[i], 3, i), {input}});
    if (i % 3 == 1) batch.push_back({&zeroed, StepLaunch(counts[i], i)});
    if (i % 3 == 2) batch.push_back({&step, StepLaunch(counts[i], i), {input}});
  }
  // The second time, whatever the backend reuses is no longer clean.
  for (uint32_t repeat = 0; repeat < 2; ++repeat) {
    const std::vector<Outputs> results = dispatch(batch);
    for (uint32_t i = 0; i < counts.size(); ++i) {
      const Words input(pool.begin() + i, pool.begin() + i + counts[i]);
      EXPECT_TRUE(Same(results[i][0].to_vector<uint32_t>(), Affine(input, i % 3 == 1 ? 0 : 3, i)))
          << "item " << i << ", repeat " << repeat;
    }
  }
}

TEST_F(Batches, EveryInputIsReadBeforeAnyOutputIsWritten) {
  for (const size_t count : {16, 66'000}) {
    const Pipeline affine = Build("affine");
    constexpr uint32_t kItems = 20;
    std::vector<Words> ring(kItems);
    for (uint32_t i = 0; i < kItems; ++i) ring[i] = Words(count, i);
    std::vector<Dispatch> batch(kItems);
    for (uint32_t i = 0; i < kItems; ++i) {
      batch[i] = {&affine, AffineLaunch(count, 2, 100), {ring[i]}, {ring[(i + 9) % kItems]}};
    }
    dispatch(affine, batch[0].launch, {ring[0]});  // So that one of them may be a hit.
    dispatch_into(batch);
    for (uint32_t i = 0; i < kItems; ++i) {
      EXPECT_TRUE(Same(ring[(i + 9) % kItems], Words(count, (2 * i) + 100))) << i;
    }
  }
}

TEST_F(Batches, PersistentItemsKeepTheirOrderAmongOthersOfAnySize) {
  const Pipeline affine = Build("affine", kUncached);
  const Pipeline store =
      Build("affine", {.plan = reflect(KernelNamed("affine")).set_role("y", Role::kPersistent)});
  const Pipeline load =
      Build("affine", {.plan = reflect(KernelNamed("affine")).set_role("x", Role::kPersistent)});
  const Words x = RandomWords(100'000);
  const Buffer kept = device_.create_buffer(4 * x.size());
  std::vector<Dispatch> batch;
  for (uint32_t turn = 0; turn < 5; ++turn) {
    batch.push_back({&store, AffineLaunch(x.size(), 1, turn), {x}, {}, {kept}});
    batch.push_back({&affine, AffineLaunch(x.size(), 5, turn), {x}});
    batch.push_back({&load, AffineLaunch(1, 1, 0), {}, {}, {kept}});
  }
  const std::vector<Outputs> results = dispatch(batch);
  for (uint32_t turn = 0; turn < 5; ++turn) {
    EXPECT_TRUE(Same(results[(3 * turn) + 1][0].to_vector<uint32_t>(), Affine(x, 5, turn)));
    EXPECT_EQ(results[(3 * turn) + 2][0].to_vector<uint32_t>(), Words{x[0] + turn});
  }
  EXPECT_TRUE(Same(Download(kept), Affine(x, 1, 4)));
}

TEST_F(Batches, AnItemPastTheCooperativeLimitLeavesEveryOutputUntouched) {
  Need(DAVIT_CAP_COOPERATIVE);
  const Pipeline affine = Build("affine");
  const Words x = RandomWords(66'000);
  std::vector<Words> outputs(20, Words(x.size(), 9));
  std::vector<Dispatch> batch(outputs.size());
  for (uint32_t i = 0; i < batch.size(); ++i) {
    batch[i] = {&affine, AffineLaunch(x.size(), 3, i), {x}, {outputs[i]}};
  }
  dispatch(affine, batch[0].launch, {x});  // So that one of them may be a hit.
  batch.back().launch.grid = {affine.max_cooperative_workgroups() + 1};
  batch.back().launch.cooperative = true;
  EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { dispatch_into(batch); }));
  for (const Words& output : outputs) EXPECT_TRUE(Same(output, Words(x.size(), 9)));
  batch.pop_back();
  dispatch_into(batch);
  for (uint32_t i = 0; i < batch.size(); ++i) EXPECT_TRUE(Same(outputs[i], Affine(x, 3, i)));
}

}  // namespace
}  // namespace davit::conformance
