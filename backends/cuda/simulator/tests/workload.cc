#include "backends/cuda/simulator/tests/workload.h"

#include <array>
#include <chrono>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "backends/cuda/simulator/tests/fixture.h"

namespace davit::cuda::simulator {
namespace {

constexpr uint32_t kFew = 100;
constexpr uint64_t kFewBytes = kFew * sizeof(uint32_t);

Buffer Filled(const Device& device, const Queue& queue, Memory memory = Memory::kDevice) {
  Buffer buffer = device.create_buffer(kFewBytes, memory);
  queue.write(buffer, Rising(kFew));
  return buffer;
}

void UseDevices(const Workplace& /*place*/) {
  const Backend backend = Backend::open("cuda");
  EXPECT_EQ(backend.device_count(), 2U);
  const Device device = Device::open(backend, {.ordinal = 1});
  EXPECT_EQ(device.info().name, "Simulated GPU 1");
  EXPECT_EQ(device.info().architecture, "sm_90");
  EXPECT_EQ(device.info().compute_units, 8U);
}

void UsePipelines(const Workplace& place) {
  const Pipeline add = place.device.create_pipeline(AddProgram(), {.fast_math = true});
  const Queue queue = place.device.create_queue();
  const Buffer buffer = Filled(place.device, queue);
  // Bindings that overlap need another variant.
  queue.run(CommandList().dispatch(add, Adding(1, kFew), {buffer, buffer}));
  EXPECT_EQ(queue.read<uint32_t>(buffer), Rising(kFew, 1));
}

void UseMemory(const Workplace& place) {
  const Queue queue = place.device.create_queue();
  const Buffer device = Filled(place.device, queue);
  const Buffer pinned = place.device.create_buffer(kFewBytes, Memory::kHost);
  const Buffer managed = place.device.create_buffer(kFewBytes, Memory::kManaged);
  queue.run(CommandList()
                .fill(device.range(0, 4), uint8_t{1})
                .fill(device.range(4, 4), uint16_t{2})
                .fill(device.range(8, 4), uint32_t{3})
                .copy(device, managed)
                .dispatch(place.add, Adding(1, kFew), {managed, pinned}));
  EXPECT_EQ(pinned.host<uint32_t>()[0], 0x1010102U);
  EXPECT_THAT(queue.read<uint32_t>(pinned.range(4, 12)), testing::ElementsAre(0x20003, 4, 4));
  EXPECT_EQ(managed.host<uint32_t>().back(), kFew - 1);
}

void UseBudget(const Workplace& place) {
  const Queue queue = place.device.create_queue();
  const Buffer kept = Filled(place.device, queue);
  {
    const Buffer dropped = place.device.create_buffer(4 << 20);
    queue.submit(CommandList().copy(kept, dropped.range(0, kFewBytes)));
  }
  place.device.trim();
  const MemoryBudget budget = place.device.budget();
  EXPECT_GE(budget.used_bytes, kFewBytes);
  EXPECT_GT(budget.available_bytes, 0U);
  EXPECT_LE(budget.available_bytes, budget.total_bytes);
  EXPECT_EQ(queue.read<uint32_t>(kept), Rising(kFew));
}

void UseImports(const Workplace& place) {
  const auto owner = std::make_shared<int>();
  const Buffer imported =
      place.device.import_buffer(place.host_memory, kFewBytes, Memory::kDevice, owner);
  const Queue queue = place.device.create_queue({.stream = place.host_stream});
  const Buffer source = Filled(place.device, queue);
  queue.submit(CommandList().dispatch(place.add, Adding(2, kFew), {source, imported}));
  EXPECT_EQ(queue.read<uint32_t>(imported), Rising(kFew, 2));
}

void UseStaging(const Workplace& place) {
  static const Words large = Rising((1 << 20) + 1);
  const Queue queue = place.device.create_queue();
  const Buffer buffer = place.device.create_buffer(large.size() * sizeof(uint32_t));
  queue.write(buffer, large);
  Output back(buffer.size());
  queue.read(buffer, MutableBytes(back.data(), back.size()));
  EXPECT_EQ(std::memcmp(back.data(), large.data(), back.size()), 0);
}

void UseQueues(const Workplace& place) {
  const Queue first = place.device.create_queue();
  const Queue urgent = place.device.create_queue(
      {.priority = place.device.info().max_queue_priority, .label = "urgent"});
  const Buffer source = Filled(place.device, first);
  const Buffer middle = place.device.create_buffer(kFewBytes);
  const Ticket older =
      first.submit(CommandList().dispatch(place.add, Adding(1, kFew), {source, middle}));
  const Ticket newer = first.submit(CommandList());
  const Ticket last =
      urgent.submit(CommandList().dispatch(place.add, Adding(2, kFew), {middle, source}), {older});
  EXPECT_TRUE(last.wait_for(std::chrono::minutes(1)));
  EXPECT_EQ(urgent.read<uint32_t>(source), Rising(kFew, 3));
  newer.wait();
}

void UsePeers(const Workplace& place) {
  const Device other = Device::open(place.device.backend(), {.ordinal = 1});
  const Queue near_queue = place.device.create_queue();
  const Queue far_queue = other.create_queue();
  const Buffer near = Filled(place.device, near_queue);
  const Buffer far = other.create_buffer(kFewBytes);
  const Ticket sent = near_queue.submit(CommandList().copy(near, far));
  far_queue.submit(CommandList().copy(far.range(4, 8), near.range(0, 8)), {sent}).wait();
  EXPECT_THAT(near_queue.read<uint32_t>(near.range(0, 12)), testing::ElementsAre(1, 2, 2));
}

void UseTimestampsAndCallbacks(const Workplace& place) {
  const Queue queue = place.device.create_queue();
  const Buffer times = place.device.create_buffer(16, Memory::kHost);
  times.host<uint64_t>()[0] = times.host<uint64_t>()[1] = 0;
  const Ticket ticket =
      queue.submit(CommandList().timestamp(times.range(0, 8)).timestamp(times.range(8, 8)));
  if (const std::optional<Error> failure = OutcomeOf(ticket).get()) throw Error(*failure);
  EXPECT_GT(times.host<uint64_t>()[0], 0U);
  EXPECT_GE(times.host<uint64_t>()[1], times.host<uint64_t>()[0]);
}

void UsePreparedLists(const Workplace& place) {
  const Queue queue = place.device.create_queue();
  const Buffer source = Filled(place.device, queue);
  const Buffer middle = place.device.create_buffer(kFewBytes);
  const Buffer first = place.device.create_buffer(kFewBytes);
  const Buffer second = place.device.create_buffer(kFewBytes, Memory::kHost);
  PreparedList list = place.device.prepare(CommandList()
                                               .fill(middle, uint32_t{9})
                                               .dispatch(place.add, Adding(1, 2), {source, middle})
                                               .copy(middle, first));
  queue.submit(list);
  // An update is whole or nothing, so after one that fails the list does what it did.
  try {
    list.update({{.index = 1, .launch = Adding(5, 1)}, {.index = 2, .target = second}});
  } catch (const Error&) {
    queue.run(list);
    EXPECT_THAT(queue.read<uint32_t>(first.range(0, 12)), testing::ElementsAre(1, 2, 9));
    throw;
  }
  queue.run(CommandList().replay(list));
  EXPECT_THAT(queue.read<uint32_t>(first.range(0, 12)), testing::ElementsAre(1, 2, 9));
  EXPECT_THAT(queue.read<uint32_t>(second.range(0, 12)), testing::ElementsAre(5, 9, 9));
}

void UseSteeredLaunches(const Workplace& place) {
  const Queue queue = place.device.create_queue();
  const Buffer state = Filled(place.device, queue);
  const Buffer result = place.device.create_buffer(kFewBytes);
  const Buffer grid = place.device.create_buffer(12);
  queue.write(grid, Words{2, 1, 1});
  LaunchPlan rounds = Adding(1, kFew);
  rounds.fixpoint_iterations = 5;
  LaunchPlan cooperative = Adding(10, 64);
  cooperative.cooperative = true;
  EXPECT_GE(place.add.max_cooperative_workgroups(cooperative), 1U);
  const LaunchPlan indirect = {.parameters = Adding(100, kFew).parameters};
  queue.run(CommandList()
                .dispatch(place.add, rounds, {state, state})
                .dispatch_indirect(place.add, indirect, {state, result}, grid)
                .dispatch(place.add, cooperative, {result, state}));
  EXPECT_EQ(queue.read<uint32_t>(state.range(0, 256)), Rising(64, 115));
  EXPECT_EQ(queue.read<uint32_t>(result), Rising(kFew, 105));
}

void UseDispatch(const Workplace& place) {
  const Words input = Rising(kFew);
  for (uint32_t amount = 0; amount < 4; ++amount) {
    Words output(kFew, 7);
    try {
      dispatch_into(place.add, Adding(amount, kFew), {input}, {output});
    } catch (const Error&) {
      EXPECT_EQ(output, Words(kFew, 7));
      throw;
    }
    EXPECT_EQ(output, Rising(kFew, amount));
  }
  const Pipeline cached = AddPipeline(place.device, OutputCache::kAuto);
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(dispatch(cached, Adding(1, kFew), {input})[0].to_vector<uint32_t>(), Rising(kFew, 1));
  }
}

void UseBatches(const Workplace& place) {
  // Too large for a kernel to use in place.
  static const Words input = Rising(80 << 10);
  std::vector<Dispatch> batch;
  for (uint32_t amount = 0; amount < 3; ++amount) {
    LaunchPlan launch = Adding(amount, kFew);
    launch.element_count = input.size();
    batch.push_back({.pipeline = &place.add, .launch = launch, .inputs = {input}});
  }
  uint32_t amount = 0;
  for (const Outputs& outputs : dispatch(batch)) {
    const std::span<const uint32_t> words = outputs[0].as<uint32_t>();
    EXPECT_EQ(Words(words.begin(), words.begin() + kFew), Rising(kFew, amount++));
    EXPECT_EQ(words[kFew] | words.back(), 0U);
  }
}

void UseFutures(const Workplace& place) {
  Future<Outputs> single = dispatch_async(place.add, Adding(1, kFew), {Rising(kFew)});
  EXPECT_EQ(single.get()[0].to_vector<uint32_t>(), Rising(kFew, 1));
  const AsyncDispatch item = {
      .pipeline = &place.add, .launch = Adding(2, kFew), .inputs = {Rising(kFew)}};
  for (const Outputs& outputs : dispatch_async({item, item}).get()) {
    EXPECT_EQ(outputs[0].to_vector<uint32_t>(), Rising(kFew, 2));
  }
}

constexpr std::array kParts = std::to_array<WorkloadPart>({
    {"Devices", UseDevices, /*portable=*/false},
    {"Pipelines", UsePipelines},
    {"Memory", UseMemory},
    {"Budget", UseBudget},
    {"Imports", UseImports, /*portable=*/false},
    {"Staging", UseStaging},
    {"Queues", UseQueues},
    {"Peers", UsePeers, /*portable=*/false},
    {"TimestampsAndCallbacks", UseTimestampsAndCallbacks},
    {"PreparedLists", UsePreparedLists},
    {"SteeredLaunches", UseSteeredLaunches},
    {"Dispatch", UseDispatch},
    {"Batches", UseBatches},
    {"Futures", UseFutures},
});

}  // namespace

std::span<const WorkloadPart> Workload() { return kParts; }

}  // namespace davit::cuda::simulator
