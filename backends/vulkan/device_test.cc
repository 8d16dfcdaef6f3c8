// What the conformance suite cannot ask of every backend. These need a Vulkan device.

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/memory.h"
#include "backends/vulkan/queue.h"
#include "davit/davit.hpp"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit {
namespace {

using Words = std::vector<uint32_t>;

Pipeline PipelineOf(const Device& device, const std::string& source,
                    const PipelineOptions& options = {}) {
  return device.create_pipeline(
      Program::from_source(
          "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : enable\n" + source,
          "test.comp"),
      options);
}

constexpr const char* kTwoSets = R"(
    layout(set = 0, binding = 5) uniform Step { uint step; };
    layout(set = 2, binding = 1) buffer Sums { uint sum; } sums[2];
    void main() { sums[0].sum += step; sums[1].sum += sums[0].sum; })";

TEST(OnDevice, SeveralSetsAndArraysOfBuffersOutlastADescriptorPool) {
  const Device device = Device::open("vulkan");
  const Queue queue = device.create_queue();
  const Pipeline add = PipelineOf(device, kTwoSets);
  // Longer than a uniform block may be; only its start is bound.
  const Buffer step = device.create_buffer(1 << 20);
  const Buffer first = device.create_buffer(4);
  const Buffer second = device.create_buffer(4);
  CommandList commands;
  commands.fill(step, 2U).fill(first, 0U).fill(second, 0U);
  for (int i = 0; i < 400; ++i) commands.dispatch(add, {.grid = {1}}, {step, first, second});
  for (int turn = 0; turn < 2; ++turn) {
    queue.run(commands);
    EXPECT_EQ(queue.read<uint32_t>(second), Words{400 * 401});
  }
}

TEST(OnDevice, ConstantsOfEveryWidthReachTheDriver) {
  const Pipeline pipeline =
      PipelineOf(Device::open("vulkan"), R"(
      layout(constant_id = 0) const uint8_t a = uint8_t(1);
      layout(constant_id = 1) const int16_t b = int16_t(1);
      layout(constant_id = 2) const uint64_t c = 1ul;
      layout(constant_id = 3) const double d = 1.0lf;
      layout(constant_id = 4) const bool e = false;
      layout(binding = 0) writeonly buffer Seen { uint seen[5]; };
      void main() { seen = uint[](uint(a), uint(b), uint(c >> 32), uint(d), e ? 9 : 0); })",
                 {.constants = {{0, 200}, {1, -2}, {2, uint64_t{7} << 32}, {3, 12.5}, {4, true}}});
  EXPECT_EQ(dispatch(pipeline, {.grid = {1}}, {})[0].to_vector<uint32_t>(),
            (Words{200, 0xfffffffe, 7, 12, 9}));
}

TEST(OnDevice, ARangePastTheLimitIsRefusedAndNothingRuns) {
  const Device device = Device::open("vulkan");
  const uint64_t limit = device.info().attributes.at("max_storage_binding_bytes");
  if (limit > (256 << 20)) GTEST_SKIP() << "the limit is too high to try";
  const Queue queue = device.create_queue();
  const Pipeline store = PipelineOf(
      device, "layout(binding = 0) buffer B { uint big[]; }; void main() { big[0] = 1; }");
  const Buffer big = device.create_buffer(limit + 4);
  const BufferRange word = big.range(0, 4);
  queue.write(word, Words{5});
  EXPECT_THAT(
      [&] { queue.run(CommandList().fill(word, 6U).dispatch(store, {.grid = {1}}, {big})); },
      testing::ThrowsMessage<Error>(testing::HasSubstr(std::to_string(limit))));
  EXPECT_EQ(queue.read<uint32_t>(word), Words{5});
  queue.run(CommandList().dispatch(store, {.grid = {1}}, {big.range(0, limit)}));
  EXPECT_EQ(queue.read<uint32_t>(word), Words{1});
}

TEST(OnDevice, SmallBuffersShareAnAllocation) {
  const Device device = Device::open("vulkan");
  std::vector<Buffer> buffers;
  while (buffers.size() < 1000) buffers.push_back(device.create_buffer(1000));
  EXPECT_EQ(device.counters().at("device_allocations"), 1U);
}

// The parts of a device, to reach what the ABI cannot.
struct Bare {
  const vulkan::Driver& driver = *vulkan::LoadDriver().value();
  std::unique_ptr<vulkan::Context> context =
      vulkan::Context::Open(driver, vulkan::ListDevices(driver).value().front()).value();
  std::unique_ptr<vulkan::Memory> memory = vulkan::Memory::Create(*context).value();
  vulkan::GridGuard guard{*context};
  absl::Mutex replaying;
  vulkan::Workshop workshop = {*context, *memory, guard, replaying};
  vulkan::OpenQueues open;
};

TEST(OnDevice, ALostDeviceStaysLostAndClosesQuietly) {
  Bare bare;
  const std::unique_ptr<vulkan::Queue> queue =
      vulkan::Queue::Create(bare.workshop, bare.open).value();
  const DavitTicket ticket = queue->Submit({}).value();
  EXPECT_TRUE(absl::IsAborted(bare.context->Check(VK_ERROR_DEVICE_LOST, "testing")));
  EXPECT_TRUE(absl::IsAborted(queue->Submit({}).status()));
  EXPECT_TRUE(absl::IsAborted(queue->Wait(ticket, absl::ZeroDuration()).status()));
  EXPECT_TRUE(absl::IsAborted(bare.memory->Allocate(DAVIT_MEMORY_DEVICE, 4).status()));
}

// Or a clean run would prove nothing.
TEST(OnDevice, TheLayersReportAMissingBarrier) {
  if (std::getenv("DAVIT_VULKAN_VALIDATION") == nullptr) GTEST_SKIP() << "validation is off";
  Bare bare;
  const auto buffer = bare.memory->Allocate(DAVIT_MEMORY_DEVICE, 16).value();
  vulkan::Recording recording(*bare.context, *bare.memory);
  ASSERT_TRUE(recording.Begin(0).ok());
  testing::internal::CaptureStderr();
  for (const uint32_t word : {1, 2}) {
    bare.context->vk().CmdFillBuffer(recording.commands(), buffer->handle(), 0, 16, word);
  }
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::HasSubstr("vulkan validation: SYNC-HAZARD-WRITE-AFTER-WRITE"));
}

[[noreturn]] void ExitWithObjectsAlive() {
  // Made before the driver is loaded, so destroyed after the driver's own static data.
  static std::optional<Queue> queue;
  static std::optional<Pipeline> pipeline;
  static std::optional<Buffer> buffer;
  const Device device = Device::open("vulkan");
  const Pipeline& add = pipeline.emplace(PipelineOf(device, kTwoSets));
  const Buffer& words = buffer.emplace(device.create_buffer(16));
  queue.emplace(device.create_queue())
      .run(CommandList().dispatch(add, {.grid = {1}}, {words, words, words}));
  std::exit(0);
}

[[noreturn]] void OpenWithoutADriver() {
  for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) setenv(name, "/nonexistent", 1);
  const absl::Status status = vulkan::LoadDriver().status();
  std::exit(
      absl::IsUnavailable(status) && status.message().find("Install") != std::string::npos ? 0 : 1);
}

TEST(OnDeviceDeathTest, ObjectsMayBeAliveAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(ExitWithObjectsAlive(), testing::ExitedWithCode(0), "");
}

TEST(OnDeviceDeathTest, NoDriverIsUnavailableWithARemedy) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(OpenWithoutADriver(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace davit
