#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using ::testing::ElementsAre;
using Layer = ShimTest;

Program TiledKernel() {
  return Program::from_source(R"(
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { float values[]; };
    shared float tile[64];
    shared float other[4];
    void main() {
      tile[gl_LocalInvocationIndex] = other[1];
      values[0] = tile[0];
    })");
}

TEST_F(Layer, DispatchIsBuiltOnBuffersAndQueues) {
  const Pipeline pipeline = Saxpy(Open());
  const std::vector<float> x = {1, 2, 3, 4, 5};
  std::vector<float> y = {10, 20, 30, 40, 50};
  const LaunchPlan launch{.element_count = 5, .parameters = pipeline.parameters({{"a", 3}})};
  EXPECT_THAT(dispatch(pipeline, launch, {x, y})["y"].to_vector<float>(),
              ElementsAre(13, 26, 39, 52, 65));
  EXPECT_EQ(dispatch(pipeline, SaxpyLaunch(0), {x, y})[0].to_vector<float>(), y);
  dispatch_into(pipeline, launch, {y, y}, {y});
  EXPECT_THAT(y, ElementsAre(40, 80, 120, 160, 200));
}

TEST_F(Layer, TheFallbackStartsOutputsAsZerosAndKeepsPersistentBindings) {
  const Device device = Open();
  const std::vector<float> x = {1, 2};
  std::vector<float> y = {9, 9};
  dispatch_into(Saxpy(device, SaxpyPlan().set_role("y", Role::kOutput)), SaxpyLaunch(2), {x}, {y});
  EXPECT_THAT(y, ElementsAre(2, 4));
  const Pipeline sums = Saxpy(device, SaxpyPlan().set_role("y", Role::kPersistent));
  const Buffer state = device.create_buffer(8);
  const Queue queue = device.create_queue();
  queue.write(state, y);
  const Dispatch item{
      .pipeline = &sums, .launch = SaxpyLaunch(2), .inputs = {x}, .persistent = {state}};
  dispatch_into({item, item});
  EXPECT_THAT(queue.read<float>(state), ElementsAre(6, 12));
}

TEST_F(Layer, AFailedBatchTouchesNoOutput) {
  static int reads;
  reads = 0;
  table.queue_read = [](DavitQueue queue, const DavitBufferRange* source, void* target) {
    return ++reads == 2 ? PluginError(DAVIT_DATA_LOSS, "shim: bad read")
                        : example.queue_read(queue, source, target);
  };
  const Pipeline pipeline = Saxpy(Open());
  std::vector<float> first = {1};
  std::vector<float> second = {1};
  const Dispatch item{&pipeline, SaxpyLaunch(1), {first, first}, {first}};
  EXPECT_FAILURE(kDataLoss, "shim: bad read",
                 dispatch_into({item, {&pipeline, SaxpyLaunch(1), {first, first}, {second}}}));
  EXPECT_INVALID("overlaps", dispatch_into({item, item}));
  EXPECT_EQ(first[0], 1);
}

TEST_F(Layer, TheOtherOptionalFunctionsHaveStandIns) {
  const Device device = Open();
  EXPECT_TRUE(device.counters().empty());
  EXPECT_EQ(device.create_buffer(12).size(), 12U);
  EXPECT_FALSE(Saxpy(device).caches_outputs());
  EXPECT_EQ(device.backend().extension(DAVIT_EXTENSION_COMPILE), nullptr);
}

TEST_F(Layer, AWrongDispatchNamesTheBinding) {
  const Pipeline pipeline = Saxpy(Open());
  std::vector<float> two(2);
  std::vector<float> three(3);
  const std::string odd(7, 'x');
  EXPECT_INVALID("saxpy: binding 0 \"x\" holds 4-byte elements, but its input has 7 bytes",
                 dispatch(pipeline, SaxpyLaunch(2), {odd, two}));
  EXPECT_INVALID("the plan has 2 inputs (x, y), but the dispatch has 3",
                 dispatch(pipeline, SaxpyLaunch(2), {two, two, two}));
  EXPECT_INVALID("must have the 8 bytes of its input, not 12",
                 dispatch_into(pipeline, SaxpyLaunch(2), {two, two}, {three}));
  EXPECT_INVALID("null input", dispatch(pipeline, SaxpyLaunch(2), {{nullptr, 8}, two}));
}

TEST_F(Layer, AUniformBlockMayHaveAStructsPadding) {
  AcceptSpirv();
  const Pipeline pipeline = Open().create_pipeline(Program::from_source(R"(
    layout(binding = 0) uniform U { vec4 scale; float bias; };
    layout(binding = 1) buffer B { float result; };
    void main() { result = scale.x + bias; })"));
  const auto run = [&](size_t size) {
    const std::string block(size, '\0');
    dispatch(pipeline, {.element_count = 1}, {block});
  };
  EXPECT_NO_THROW(run(20));
  EXPECT_NO_THROW(run(32));
  EXPECT_INVALID("holds 20 bytes, but its input has 16", run(16));
  EXPECT_INVALID("holds 20 bytes, but its input has 36", run(36));
}

TEST_F(Layer, LaunchesReachThePluginResolved) {
  static DavitLaunchPlan seen;
  table.dispatch = [](DavitDevice, const DavitDispatch* items, uint32_t, uint32_t) -> DavitError* {
    seen = *items->launch;
    return nullptr;
  };
  const Pipeline pipeline = Saxpy(Open());
  const auto run = [&](const LaunchPlan& launch) {
    dispatch(pipeline, launch, {Bytes(), Bytes()});
  };
  const Parameters a = Parameters::of(1.0F);
  run({.element_count = 9, .parameters = Parameters::of(1.0F, 0, 0, 0)});
  EXPECT_THAT(seen.grid, ElementsAre(3, 1, 1));
  EXPECT_THAT(seen.workgroup_size, ElementsAre(4, 1, 1));
  EXPECT_EQ(seen.parameters.size, 4U);
  EXPECT_INVALID("takes 4 bytes of parameters, but the launch has 0", run({.element_count = 1}));
  EXPECT_INVALID("the launch has 20", run({.parameters = Parameters::of(0, 0, 0, 0, 0)}));
  EXPECT_INVALID("fixes its workgroup size", run({.workgroup_size = {8}, .parameters = a}));
  EXPECT_INVALID("no shared binding", run({.parameters = a, .shared_bytes = 4}));
  EXPECT_INVALID("fixpoint_iterations is 0", run({.parameters = a, .fixpoint_iterations = 0}));
  EXPECT_FAILURE(kResourceExhausted, "grid", run({.element_count = UINT64_MAX, .parameters = a}));
  EXPECT_FAILURE(kResourceExhausted, "1 x 2 x 1", run({.grid = {1, 2}, .parameters = a}));
}

TEST_F(Layer, AMissingCapabilityIsNamed) {
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  const Buffer buffer = device.create_buffer(16);
  const Queue queue = device.create_queue();
  const auto create = [&](PipelineOptions options) {
    if (!options.plan) options.plan = SaxpyPlan();
    device.create_pipeline(Program::builtin("saxpy"), options);
  };
  const auto submit = [&](const LaunchPlan& launch) {
    queue.submit(CommandList().dispatch(pipeline, launch, {buffer, buffer}));
  };
  EXPECT_FAILURE(kUnimplemented, "\"spirv\"", device.create_pipeline(TiledKernel()));
  EXPECT_FAILURE(kUnimplemented, "\"unchecked\"", create({.unchecked = true}));
  EXPECT_FAILURE(kUnimplemented, "\"fast_math\"", create({.fast_math = true}));
  EXPECT_FAILURE(kUnimplemented, "\"output_cache\"",
                 create({.output_cache = OutputCache::kVerify}));
  EXPECT_FAILURE(kUnimplemented, "\"dynamic_shared\"", create({.plan = SaxpyPlan().add_shared(0)}));
  EXPECT_FAILURE(kUnimplemented, "\"host_memory\"", device.create_buffer(4, Memory::kHost));
  EXPECT_FAILURE(kUnimplemented, "\"pipeline_cache\"",
                 Device::open(kShimPlugin, {.pipeline_cache_entries = 1}));
  EXPECT_FAILURE(kUnimplemented, "\"cooperative\"", submit({.cooperative = true}));
  EXPECT_FAILURE(kUnimplemented, "\"fixpoint\"", submit({.fixpoint_iterations = 2}));
  EXPECT_FAILURE(kUnimplemented, "\"timestamps\"", queue.submit(CommandList().timestamp(buffer)));
  EXPECT_FAILURE(kUnimplemented, "\"indirect_dispatch\"",
                 queue.submit(CommandList().dispatch_indirect(pipeline, {}, {}, buffer)));
}

TEST_F(Layer, StaticAndDynamicSharedMemoryHaveOneLimit) {
  AcceptSpirv();
  capabilities.push_back(DAVIT_CAP_DYNAMIC_SHARED);
  device_info.max_shared_bytes = 100;
  const Device device = Open();
  EXPECT_FAILURE(kResourceExhausted, "272 bytes of shared memory",
                 device.create_pipeline(TiledKernel()));
  const Pipeline pipeline =
      device.create_pipeline(TiledKernel(), {.plan = reflect(TiledKernel()).add_shared("tile")});
  EXPECT_EQ(pipeline.static_shared_bytes(), 16U);
  dispatch(pipeline, {.element_count = 1, .shared_bytes = 84});
  EXPECT_FAILURE(kResourceExhausted, "88 dynamic and 16 static",
                 dispatch(pipeline, {.element_count = 1, .shared_bytes = 88}));
  EXPECT_INVALID("4-byte elements", dispatch(pipeline, {.element_count = 1, .shared_bytes = 6}));
}

TEST_F(Layer, OneWrongCommandStopsTheWholeList) {
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  const Buffer buffer = device.create_buffer(16);
  const Queue queue = device.create_queue();
  queue.run(CommandList().fill(buffer, 1));
  const auto start = [&] { return std::move(CommandList().fill(buffer, 2)); };
  EXPECT_INVALID("command 1: the copy's source and target overlap",
                 queue.submit(start().copy(buffer.range(0, 8), buffer.range(4, 8))));
  EXPECT_INVALID("does not fit", queue.submit(start().fill(buffer.range(8, UINT64_MAX - 3), 0)));
  EXPECT_INVALID("multiples", queue.submit(start().fill(buffer.range(2, 4), 0)));
  EXPECT_INVALID(
      "\"y\" must be aligned to 4 bytes",
      queue.submit(start().dispatch(pipeline, SaxpyLaunch(1), {buffer, buffer.range(2)})));
  EXPECT_INVALID("ticket 9 has not been submitted", queue.submit(start(), {{queue.handle(), 9}}));
  EXPECT_THAT(queue.read<int>(buffer), ElementsAre(1, 1, 1, 1));
}

TEST_F(Layer, AListCanBeChangedAndSubmittedAgain) {
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  const Buffer buffer = device.create_buffer(12);
  const Queue queue = device.create_queue();
  CommandList list;
  list.dispatch(pipeline, SaxpyLaunch(0), {buffer, buffer});
  list.dispatch(pipeline, SaxpyLaunch(1), {buffer.range(0, 4), buffer.range(4, 4)});
  const Ticket filled = queue.submit(CommandList().fill(buffer, 1.0F));
  queue.submit(list, {filled, Ticket()}).wait();
  queue.run(list.set_bindings(1, {buffer.range(4, 4), buffer.range(8, 4)}));
  EXPECT_THAT(queue.read<float>(buffer), ElementsAre(1, 3, 7));
}

TEST_F(Layer, DescriptorsOfOtherSizesWorkAndNothingInThemIsIgnored) {
  const Device device = Open();
  struct {
    DavitBufferDesc known = {.size = sizeof(DavitBufferDesc) + 8, .bytes = 12};
    uint64_t newer = 0;
  } desc;
  const auto create = [&] {
    DavitBuffer buffer = nullptr;
    check(davit_api()->buffer_create(device.handle(), &desc.known, &buffer));
    return Buffer(buffer);
  };
  EXPECT_EQ(create().size(), 12U);
  desc.newer = 1;
  EXPECT_INVALID("field at byte 40", create());
  desc.known.size = offsetof(DavitBufferDesc, bytes);
  EXPECT_EQ(create().size(), 0U);
  desc.known.size = 0;
  EXPECT_INVALID("set it to sizeof(DavitBufferDesc)", create());
  DavitBufferInfo older = {.size = offsetof(DavitBufferInfo, bytes), .bytes = 77};
  check(davit_api()->buffer_info(device.create_buffer(4).handle(), &older));
  EXPECT_EQ(older.bytes, 77U);
}

TEST_F(Layer, CommandsMayLieAtAnyStride) {
  const Device device = Open();
  const Buffer buffer = device.create_buffer(8);
  const Queue queue = device.create_queue();
  CommandList list;
  list.fill(buffer.range(0, 4), 5).fill(buffer.range(4, 4), 6);
  constexpr uint32_t kStride = sizeof(DavitCommand) + 12;
  alignas(DavitCommand) std::array<char, size_t{2} * kStride> memory = {};
  memory.fill(-1);
  for (size_t index = 0; index < 2; ++index)
    std::memcpy(&memory[index * kStride], &list.raw()[index], sizeof(DavitCommand));
  auto* commands = reinterpret_cast<DavitCommand*>(memory.data());
  DavitSubmission submission = {.size = sizeof(submission),
                                .command_count = 2,
                                .command_stride = kStride,
                                .commands = commands};
  DavitTicket ticket = 0;
  const auto submit = [&] {
    check(davit_api()->queue_submit(queue.handle(), &submission, &ticket));
  };
  submit();
  EXPECT_THAT(queue.read<int>(buffer), ElementsAre(5, 6));
  commands->source.size = 4;
  EXPECT_INVALID("takes no source", submit());
  submission.command_stride = 8;
  EXPECT_INVALID("stride", submit());
  EXPECT_EQ(ticket, 1U);
}

TEST_F(Layer, DeviceLossIsStickyAndConfinedToItsDevice) {
  table.queue_wait = [](DavitQueue, DavitTicket, uint64_t, uint32_t*) {
    return PluginError(DAVIT_ABORTED, "shim: saxpy faulted");
  };
  const Device device = Open();
  const Pipeline pipeline = Saxpy(device);
  const Queue queue = device.create_queue();
  EXPECT_FAILURE(kAborted, "shim: saxpy faulted", queue.run({}));
  EXPECT_FAILURE(kAborted, "shim: saxpy faulted", queue.submit({}));
  EXPECT_FAILURE(kAborted, "shim: saxpy faulted", device.create_buffer(4));
  EXPECT_FAILURE(kAborted, "shim: saxpy faulted",
                 dispatch(pipeline, SaxpyLaunch(0), {Bytes(), Bytes()}));
  EXPECT_EQ(Open().create_buffer(4).size(), 4U);
}

TEST_F(Layer, TheCompileExtensionGetsACheckedKernelAndAWholePlan) {
  static constexpr DavitCompileExtension kExtension = {
      .size = sizeof(DavitCompileExtension),
      .compile = [](DavitBackend, const DavitCompileDesc* desc, void (*sink)(void*, DavitBytes),
                    void* context) -> DavitError* {
        const std::string text = std::string(desc->emit) + " " +
                                 desc->pipeline->kernel->entry_point + " " +
                                 std::to_string(desc->pipeline->plan->bindings->element_size);
        sink(context, {text.data(), text.size()});
        return nullptr;
      }};
  table.get_extension = [](DavitBackend, const char*, const void** extension) -> DavitError* {
    *extension = &kExtension;
    return nullptr;
  };
  const Backend backend = Backend::open(kShimPlugin);
  EXPECT_EQ(backend.compile(TiledKernel(), {.emit = "ir"}), "ir main 4");
  EXPECT_INVALID("absent",
                 backend.compile(TiledKernel(), {.emit = "ir"}, {.entry_point = "absent"}));
}

}  // namespace
}  // namespace davit::test
