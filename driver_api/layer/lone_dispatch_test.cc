#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

class LoneDispatches : public ShimTest {
 protected:
  LoneDispatches() {
    table.queue_submit = [](DavitQueue, const DavitSubmission* submission, DavitTicket* ticket) {
      for (uint32_t index = 0; index < submission->command_count; ++index) {
        const DavitCommand& command = submission->commands[index];
        const DavitLaunchPlan& launch = *command.launch;
        seen.insert(seen.end(), {reinterpret_cast<uintptr_t>(command.pipeline), launch.grid[0],
                                 launch.workgroup_size[0], launch.parameters.size});
        for (uint32_t slot = 0; slot < command.binding_count; ++slot) {
          const auto [buffer, offset, size] = command.bindings[slot];
          seen.insert(seen.end(), {reinterpret_cast<uintptr_t>(buffer), offset, size});
        }
      }
      *ticket = 0;
      return static_cast<DavitError*>(nullptr);
    };
  }

  // What the plugin got, or the error. A wait for nothing is enough to take the long way.
  static std::string Outcome(const Queue& queue, const DavitCommand& command, uint32_t waits) {
    const DavitWait nothing = {};
    const DavitSubmission submission = {.size = sizeof(DavitSubmission),
                                        .command_count = 1,
                                        .command_stride = sizeof(DavitCommand),
                                        .wait_count = waits,
                                        .commands = &command,
                                        .waits = &nothing};
    seen.clear();
    DavitTicket ticket = 0;
    try {
      check(davit_api()->queue_submit(queue.handle(), &submission, &ticket));
    } catch (const Error& error) {
      return error.what();
    }
    return "accepted " + ::testing::PrintToString(seen);
  }

  static inline std::vector<uint64_t> seen;
};

TEST_F(LoneDispatches, TheShortCutAgreesWithTheFullCheck) {
  const Device device = Open();
  const Device other = Open();
  const Queue queue = device.create_queue();
  const Pipeline pipeline = Saxpy(device);
  const Pipeline foreign_pipeline = Saxpy(other);
  const Buffer buffer = device.create_buffer(64);
  const Buffer foreign = other.create_buffer(64);
  DavitBuffer stale = device.create_buffer(64).handle();
  const LaunchPlan usual = SaxpyLaunch(4);

  std::minstd_rand random(1);
  const auto any = [&](std::initializer_list<uint64_t> values) {
    return values.begin()[random() % values.size()];
  };
  DavitLaunchPlan launch;
  std::array<DavitBufferRange, 3> ranges;
  DavitCommand command;
  const auto range = [&]() -> DavitBufferRange& { return ranges[random() % 2]; };
  const std::vector<std::function<void()>> changes = {
      [&] { range().offset = any({1, 4, 48, 64, 68, UINT64_MAX - 3}); },
      [&] { range().size = any({0, 4, 64, 65, UINT64_MAX}); },
      [&] { range() = {}; },
      [&] { range().buffer = random() % 2 == 0 ? stale : foreign.handle(); },
      [&] { command.pipeline = random() % 2 == 0 ? nullptr : foreign_pipeline.handle(); },
      [&] { command.binding_count = static_cast<uint32_t>(any({0, 1, 3})); },
      [&] { command.bindings = nullptr; },
      [&] { command.launch = nullptr; },
      [&] { command.kind = static_cast<uint32_t>(random() % 8); },
      [&] { command.size = static_cast<uint32_t>(any({0, 40, 96, 112})); },
      [&] { (random() % 2 == 0 ? command.source : command.target).size = 4; },
      [&] { command.pattern = 1; },
      [&] { command.pattern_bytes = 1; },
      [&] { command.list = reinterpret_cast<DavitList>(stale); },
      [&] { launch.element_count = any({0, 1000, UINT64_MAX}); },
      [&] { launch.parameters.size = any({0, 3}); },
      [&] { launch.flags = static_cast<uint32_t>(random() % 8); },
      [&] { launch.fixpoint_iterations = static_cast<uint32_t>(any({0, 2})); },
      [&] { launch.changed_slot = 1; },
  };
  int accepted = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    launch = usual.raw();
    ranges.fill(buffer.range(0, 16));
    command = {.size = sizeof(DavitCommand),
               .kind = DAVIT_COMMAND_DISPATCH,
               .pipeline = pipeline.handle(),
               .launch = &launch,
               .bindings = ranges.data(),
               .binding_count = 2};
    for (size_t left = random() % 3; left != 0; --left) changes[random() % changes.size()]();
    const std::string outcome = Outcome(queue, command, 0);
    ASSERT_EQ(outcome, Outcome(queue, command, 1)) << trial;
    if (outcome.starts_with("accepted")) ++accepted;
  }
  EXPECT_GT(accepted, 600);
  EXPECT_LT(accepted, 1400);
}

}  // namespace
}  // namespace davit::test
