// When a kernel is compiled for the shape of its launches, and which launches run that code.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

#include "backends/cuda/shape_census.h"
#include "backends/cuda/simulator/tests/fixture.h"
#include "conformance/amber/temporary_folder.h"

namespace davit::cuda::simulator {
namespace {

constexpr uint32_t kHot = ShapeCensus::kRepeats;
constexpr uint32_t kFillingGroups = 2;  // Of the next kernel, on one multiprocessor.
constexpr uint32_t kRows = 128 * kFillingGroups;

constexpr const char* kRowSums = R"(#version 450
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Parameters { uint width; uint bias; };
void main() {
  barrier();
  uint row = gl_GlobalInvocationID.x;
  uint sum = bias;
  for (uint i = 0; i < width; ++i) sum += source[row * width + i];
  result[row] = sum;
})";

LaunchPlan SummingRows(uint32_t width, uint32_t bias = 0, uint32_t groups = kFillingGroups) {
  return {.grid = {groups}, .parameters = Parameters::of(width, bias)};
}

Words SumsOfRows(uint32_t width, uint32_t first = 0) {
  Words sums(kRows);
  for (uint32_t i = 0; i < kRows * width; ++i) sums[i / width] += first + i;
  return sums;
}

// A device with the kernel and its buffers.
struct RowSummer {
  RowSummer() { queue.write(source, Rising(source.size() / sizeof(uint32_t))); }

  CommandList Commands(const LaunchPlan& launch, uint64_t offset = 0) const {
    CommandList commands;
    commands.dispatch(pipeline, launch, {source.range(offset, source.size() - 16), result});
    return commands;
  }

  // Gives the code that ran last.
  template <typename Work>
  std::string Run(const Work& work, uint32_t times = 1) const {
    // Only the last is worth the time that simulating it takes.
    SetExecutor([](const Launch&, const AddressSpace&) { return CUDA_SUCCESS; });
    for (uint32_t time = 1; time < times; ++time) queue.run(work);
    SetExecutor(nullptr);
    queue.run(work);
    return *Launches().back().ptx;
  }

  // Once no compile is pending.
  uint64_t Settled(const char* counter) const {
    while (device.counters().at("shape_compiles_pending") != 0) std::this_thread::yield();
    return device.counters().at(counter);
  }

  Words Sums() const { return queue.read<uint32_t>(result); }

  Device device = Device::open("cuda");
  Pipeline pipeline = device.create_pipeline(Program::from_source(kRowSums));
  Queue queue = device.create_queue();
  Buffer source = device.create_buffer(kRows * 64 + 16);
  Buffer result = device.create_buffer(kRows * sizeof(uint32_t));
};

class Shapes : public Simulated {
 protected:
  void SetUp() override {
    Simulated::SetUp();
    Configure({.multiprocessors = 1});
    unsetenv("DAVIT_CUDA_SPECIALIZE");
  }
};

TEST(ShapeCensus, FindsTheShapeThatRepeatsAmongThoseThatDoNot) {
  ShapeCensus census;
  uint32_t laps = 0;
  size_t stranger = 100;
  do {
    ASSERT_LT(++laps, 2 * kHot);
    for (int each = 0; each < 4; ++each) ASSERT_FALSE(census.Count(++stranger));
  } while (!census.Count(7));
  EXPECT_GE(laps, kHot);
}

TEST_F(Shapes, ALargeLaunchThatRepeatsGetsCodeThatNoOtherShapeRuns) {
  const RowSummer summer;
  const std::string general = summer.Run(summer.Commands(SummingRows(4)), kHot - 1);
  EXPECT_EQ(summer.Settled("shape_compiles"), 0U);
  summer.Run(summer.Commands(SummingRows(4, /*bias=*/9)));
  EXPECT_EQ(summer.Settled("shape_compiles"), 1U);
  EXPECT_NE(summer.Run(summer.Commands(SummingRows(4))), general);
  EXPECT_EQ(summer.Sums(), SumsOfRows(4));
  EXPECT_EQ(summer.Run(summer.Commands(SummingRows(3))), general);
  EXPECT_EQ(summer.Sums(), SumsOfRows(3));
  EXPECT_EQ(summer.Settled("shape_variants"), 1U);
  EXPECT_EQ(summer.Settled("pipeline_compiles"), 1U);
  EXPECT_EQ(summer.Settled("variant_compiles"), 0U);
}

TEST_F(Shapes, CodeServesALongerBindingUnlessTheKernelAsksForItsLength) {
  setenv("DAVIT_CUDA_SPECIALIZE", "always", 1);
  const auto compiles = [](const std::string& width, uint64_t later_bytes) {
    RowSummer summer;
    std::string text = kRowSums;
    text.replace(text.find("width; ++i"), std::string("width").size(), width);
    summer.pipeline = summer.device.create_pipeline(Program::from_source(text));
    for (const uint64_t bytes : {uint64_t{kRows} * 16, later_bytes}) {
      summer.Run(CommandList().dispatch(summer.pipeline, SummingRows(4),
                                        {summer.source.range(0, bytes), summer.result}));
    }
    Words sums = SumsOfRows(4);
    if (later_bytes < uint64_t{kRows} * 16) sums.back() = 0;
    EXPECT_EQ(summer.Sums(), sums);
    return summer.Settled("shape_compiles");
  };
  EXPECT_EQ(compiles("width", kRows * 16 + 16), 1U);
  EXPECT_EQ(compiles("width", kRows * 16 - 16), 2U);
  EXPECT_EQ(compiles("min(width, source.length())", kRows * 16 + 16), 2U);
}

TEST_F(Shapes, SmallLaunchesAndChangingShapesCompileNothing) {
  const RowSummer summer;
  summer.Run(summer.Commands(SummingRows(4, 0, kFillingGroups - 1)), 2 * kHot);
  SetExecutor([](const Launch&, const AddressSpace&) { return CUDA_SUCCESS; });
  for (uint32_t width = 0; width < 2 * kHot; ++width) {
    summer.queue.run(summer.Commands(SummingRows(width)));
  }
  EXPECT_EQ(summer.Settled("shape_compiles"), 0U);
}

TEST_F(Shapes, AKernelWithNothingToGainIsNotCompiledAgain) {
  setenv("DAVIT_CUDA_SPECIALIZE", "always", 1);
  const Device device = Device::open("cuda");
  const Program idle = Program::from_source("#version 450\nvoid main() {}");
  device.create_queue().run(
      CommandList().dispatch(device.create_pipeline(idle), {.grid = {9}}, {}));
  EXPECT_EQ(CallCount("cuModuleLoadDataEx"), 1U);
}

TEST_F(Shapes, AKernelMakesEightAttemptsAtMost) {
  const RowSummer summer;
  for (uint32_t width = 1; width <= 9; ++width) {
    summer.Run(summer.Commands(SummingRows(width)), kHot);
  }
  EXPECT_EQ(summer.Settled("shape_compiles"), 8U);
}

TEST_F(Shapes, AFailureOrASpillKeepsTheGeneralCodeForGood) {
  const RowSummer summer;
  const std::string general = summer.Run(summer.Commands(SummingRows(1)));
  const auto expect_dropped = [&](uint32_t width) {
    summer.Run(summer.Commands(SummingRows(width)), kHot);
    EXPECT_EQ(summer.Settled("shape_variants_dropped"), width - 1);
    EXPECT_EQ(summer.Run(summer.Commands(SummingRows(width)), kHot), general);
    EXPECT_EQ(summer.Settled("shape_variants_dropped"), width - 1);
  };
  Fail({.call = "cuLinkComplete"});
  expect_dropped(2);
  Fail({.call = "cuModuleLoadDataEx"});
  expect_dropped(3);
  Configure({.multiprocessors = 1, .local_bytes = 8});
  expect_dropped(4);
  EXPECT_EQ(summer.Settled("shape_variants"), 0U);
}

TEST_F(Shapes, AListGainsByItsReplaysAndAnUpdateLeavesNothingStale) {
  const RowSummer summer;
  PreparedList list = summer.device.prepare(summer.Commands(SummingRows(4)));
  const std::string general = summer.Run(list);
  summer.Run(list, kHot);
  EXPECT_EQ(summer.Settled("shape_variants"), 1U);
  const std::string special = summer.Run(list);
  EXPECT_NE(special, general);
  EXPECT_EQ(summer.Sums(), SumsOfRows(4));

  EXPECT_EQ(summer.Run(list.update({{.index = 0, .launch = SummingRows(3)}})), general);
  EXPECT_EQ(summer.Sums(), SumsOfRows(3));
  EXPECT_EQ(summer.Run(list.update({{.index = 0, .launch = SummingRows(4)}})), special);
  EXPECT_EQ(summer.Settled("graph_builds"), 1U);
}

TEST_F(Shapes, InAListASmallLaunchGainsToo) {
  const RowSummer summer;
  const PreparedList list = summer.device.prepare(summer.Commands(SummingRows(4, 0, 1)));
  const std::string general = summer.Run(list, kHot - 2);
  summer.Run(list, 2);
  EXPECT_EQ(summer.Settled("shape_variants"), 1U);
  EXPECT_NE(summer.Run(list), general);
}

TEST_F(Shapes, BindingsThatAreNotAlignedGetCodeOfTheirOwn) {
  setenv("DAVIT_CUDA_SPECIALIZE", "always", 1);
  const RowSummer summer;
  const std::string aligned = summer.Run(summer.Commands(SummingRows(4)));
  EXPECT_THAT(aligned, testing::HasSubstr(".v4."));
  EXPECT_NE(summer.Run(summer.Commands(SummingRows(4), /*offset=*/4)), aligned);
  EXPECT_EQ(summer.Sums(), SumsOfRows(4, /*first=*/1));
  EXPECT_EQ(summer.Settled("shape_variants"), 2U);
}

TEST_F(Shapes, TheSettingTurnsItOffAndRefusesOtherWords) {
  setenv("DAVIT_CUDA_SPECIALIZE", "off", 1);
  const RowSummer summer;
  summer.Run(summer.Commands(SummingRows(4)), 2 * kHot);
  EXPECT_EQ(summer.Settled("shape_compiles"), 0U);
  setenv("DAVIT_CUDA_SPECIALIZE", "1", 1);
  ExpectError(Code::kInvalidArgument, "auto, off or always", [] { Device::open("cuda"); });
}

TEST_F(Shapes, TheDiskCacheServesTheSameShapeAlone) {
  InFreshProcess([] {
    const amber::TemporaryFolder cache;
    setenv("DAVIT_CACHE_DIR", cache.path().c_str(), 1);
    setenv("DAVIT_CUDA_SPECIALIZE", "always", 1);
    const auto compiles = [](uint32_t width) {
      const RowSummer summer;
      summer.Run(summer.Commands(SummingRows(width)));
      EXPECT_EQ(summer.Sums(), SumsOfRows(width));
      EXPECT_EQ(summer.Settled("shape_variants"), 1U);
      return summer.Settled("shape_compiles");
    };
    EXPECT_EQ(compiles(4), 1U);
    EXPECT_EQ(compiles(4), 0U);
    EXPECT_EQ(compiles(3), 1U);
  });
}

// One list earns several compiles at once, so some are running or waiting when this returns.
std::unique_ptr<RowSummer> BusyCompiling() {
  auto summer = std::make_unique<RowSummer>();
  CommandList commands;
  for (uint32_t launch = 0; launch < 4 * kHot; ++launch) {
    commands.dispatch(summer->pipeline, SummingRows(1 + launch % 4),
                      {summer->source, summer->result});
  }
  summer->device.prepare(commands);
  return summer;
}

TEST_F(Shapes, ADeviceMayCloseWhileItCompiles) {
  BusyCompiling().reset();
  EXPECT_THAT(LiveObjects(), testing::IsEmpty());
}

TEST_F(Shapes, ALostDeviceEndsItsCompiles) {
  const std::unique_ptr<RowSummer> summer = BusyCompiling();
  Fail({.error = CUDA_ERROR_ILLEGAL_ADDRESS, .kind = Failure::Kind::kFault});
  ExpectError(Code::kAborted, "was lost", [&] { summer->Run(summer->Commands(SummingRows(4))); });
  EXPECT_EQ(summer->Settled("shape_compiles_pending"), 0U);
}

TEST_F(Shapes, AForkedChildLacksTheThreadAndAProcessMayExitWhileItCompiles) {
  InFreshProcess([] {
    static std::unique_ptr<RowSummer> summer;
    summer = BusyCompiling();
    summer->Settled("shape_variants");
    const pid_t child = fork();
    if (child == 0) {
      summer.reset();
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    summer = BusyCompiling();
  });
}

}  // namespace
}  // namespace davit::cuda::simulator
