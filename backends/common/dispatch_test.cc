#include "backends/common/dispatch.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

namespace davit::backend {
namespace {

class MarkedExecutable final : public Executable {
 public:
  explicit MarkedExecutable(bool deterministic) : deterministic_(deterministic) {}
  bool deterministic() const override { return deterministic_; }

 private:
  bool deterministic_;
};

// Adds `step` to each byte of the first binding.
class AddingDevice final : public Device {
 public:
  absl::StatusOr<std::shared_ptr<Buffer>> CreateBuffer(DavitMemory /*memory*/,
                                                       uint64_t /*size*/) override {
    return nullptr;
  }
  absl::StatusOr<std::unique_ptr<Queue>> CreateQueue(const DavitQueueDesc& /*desc*/) override {
    return nullptr;
  }
  absl::StatusOr<std::shared_ptr<Executable>> Compile(const Program& /*program*/) override {
    return nullptr;
  }
  absl::Status Health() const override { return health; }

  absl::Status Dispatch(absl::Span<const HostDispatch> batch,
                        absl::FunctionRef<absl::Status()> deliver) override {
    std::deque<std::string> results;
    for (const HostDispatch& dispatch : batch) {
      HostBinding& binding = dispatch.bindings.front();
      results.emplace_back(static_cast<const char*>(binding.input), binding.size);
      for (char& byte : results.back()) byte = static_cast<char>(byte + step);
      binding.result = results.back().data();
    }
    return outcome.ok() ? deliver() : outcome;
  }

  int step = 1;
  absl::Status outcome;
  absl::Status health;
};

class HostDispatchTest : public testing::Test {
 protected:
  struct Options {
    uint32_t mode = DAVIT_OUTPUT_CACHE_AUTO;
    bool deterministic = true;
    bool persistent = false;
  };

  void Create(Options options) {
    std::vector<DavitBinding> bindings = {{.role = DAVIT_ROLE_INPUT_OUTPUT}};
    if (options.persistent) bindings.push_back({.role = DAVIT_ROLE_PERSISTENT});
    const DavitBindingPlan plan = {.bindings = bindings.data(),
                                   .binding_count = static_cast<uint32_t>(bindings.size()),
                                   .binding_stride = sizeof(DavitBinding)};
    const auto executable = std::make_shared<MarkedExecutable>(options.deterministic);
    pipeline_ = std::make_unique<DavitPipelineObject>(
        device_, DavitPipelineDesc{.plan = &plan, .output_cache_mode = options.mode},
        std::make_shared<Pipeline>("add.comp", executable));
  }

  // Each item reads one of `texts` and overwrites the next; the last overwrites the first.
  absl::Status Rotate(std::vector<std::string>& texts) {
    const DavitBufferRange state = {};
    std::deque<DavitBytes> inputs;
    std::deque<DavitMutableBytes> outputs;
    std::vector<DavitDispatch> items;
    for (size_t index = 0; index < texts.size(); ++index) {
      std::string& next = texts[(index + 1) % texts.size()];
      items.push_back(
          {.pipeline = pipeline_.get(),
           .launch = &launch_,
           .inputs = &inputs.emplace_back(DavitBytes{texts[index].data(), next.size()}),
           .outputs = &outputs.emplace_back(DavitMutableBytes{next.data(), next.size()}),
           .persistent = &state});
    }
    return Dispatch(device_, items.data(), items.size(), sizeof(DavitDispatch));
  }

  // The texts afterwards, and then the error if there was one.
  std::vector<std::string> After(std::vector<std::string> texts) {
    if (const absl::Status status = Rotate(texts); !status.ok()) texts.push_back(status.ToString());
    return texts;
  }

  AddingDevice& adder() const { return static_cast<AddingDevice&>(*device_.device); }

  DavitDeviceObject device_{std::make_unique<AddingDevice>(), {}, "test"};
  std::unique_ptr<DavitPipelineObject> pipeline_;
  DavitLaunchPlan launch_ = {.size = sizeof(DavitLaunchPlan), .grid = {1, 1, 1}};
};

using testing::ElementsAre;
using testing::StartsWith;

TEST_F(HostDispatchTest, AnEntryIsKeyedByTheInputBeforeItWasOverwritten) {
  Create({});
  EXPECT_THAT(After({"aa"}), ElementsAre("bb"));
  EXPECT_THAT(After({"bb"}), ElementsAre("cc"));
  EXPECT_THAT(After({"aa"}), ElementsAre("bb"));
  EXPECT_EQ(device_.kernel_launches.value(), 2U);
}

TEST_F(HostDispatchTest, ABatchReadsEveryInputBeforeItWritesAnOutput) {
  Create({});
  After({"a"});
  EXPECT_THAT(After({"a", "m", "x"}), ElementsAre("y", "b", "n"));
  EXPECT_EQ(device_.kernel_launches.value(), 3U);
}

TEST_F(HostDispatchTest, EqualItemsOfABatchRunOnceUnlessVerified) {
  Create({});
  EXPECT_THAT(After({"a", "m", "a", "a"}), ElementsAre("b", "b", "n", "b"));
  EXPECT_EQ(device_.kernel_launches.value(), 2U);
  Create({.mode = DAVIT_OUTPUT_CACHE_VERIFY});
  EXPECT_THAT(After({"a", "m", "a", "a"}), ElementsAre("b", "b", "n", "b"));
  EXPECT_EQ(device_.kernel_launches.value(), 6U);
  EXPECT_EQ(device_.output_cache.statistics().entries, 2U);
}

TEST_F(HostDispatchTest, AFailedBatchWritesNotEvenItsHits) {
  Create({});
  After({"a"});
  adder().outcome = absl::InternalError("failed");
  EXPECT_THAT(After({"a", "m"}), ElementsAre("a", "m", "INTERNAL: failed"));
}

TEST_F(HostDispatchTest, OnlyPureKernelsAreCachedAndOnlyIfAllowed) {
  for (const Options options : {Options{.mode = DAVIT_OUTPUT_CACHE_OFF},
                                Options{.deterministic = false}, Options{.persistent = true}}) {
    Create(options);
    EXPECT_THAT(After({"a"}), ElementsAre("b"));
    EXPECT_THAT(After({"a"}), ElementsAre("b"));
  }
  EXPECT_EQ(device_.kernel_launches.value(), 6U);
  EXPECT_EQ(device_.output_cache.statistics().misses, 0U);
}

TEST_F(HostDispatchTest, VerifyRunsAHitAndReportsADifference) {
  Create({.mode = DAVIT_OUTPUT_CACHE_VERIFY});
  After({"a"});
  EXPECT_THAT(After({"a"}), ElementsAre("b"));
  EXPECT_EQ(device_.kernel_launches.value(), 2U);
  adder().step = 2;
  EXPECT_THAT(After({"a"}),
              ElementsAre("a", StartsWith("DATA_LOSS: add.comp: output 0 differs at byte 0")));
}

TEST_F(HostDispatchTest, AnEmptyGridPassesInputsThroughAndLaunchesNothing) {
  Create({});
  launch_.grid[1] = 0;
  EXPECT_THAT(After({"a", "m"}), ElementsAre("m", "a"));
  EXPECT_EQ(device_.kernel_launches.value(), 0U);
}

TEST_F(HostDispatchTest, ALostDeviceServesNoHits) {
  Create({});
  After({"a"});
  adder().health = absl::AbortedError("lost");
  EXPECT_THAT(After({"a"}), ElementsAre("a", "ABORTED: lost"));
}

}  // namespace
}  // namespace davit::backend
