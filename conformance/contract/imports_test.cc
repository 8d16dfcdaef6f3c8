// Memory and streams that belong to the host.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// A test has no other library to take memory from, so it imports what Davit itself gave out.
class Imports : public Contract {
 protected:
  void SetUp() override { Need(DAVIT_CAP_INTEROP); }
};

TEST_F(Imports, AnAddressOfAnyKindIsUsedInPlaceAndNotFreed) {
  for (const Memory memory : MemoryKinds()) {
    const Buffer original = Upload(Words{1, 2, 3}, memory);
    {
      const Buffer imported = device_.import_buffer(original.address(), 12, memory);
      EXPECT_EQ(imported.address(), original.address());
      EXPECT_EQ(imported.memory(), memory);
      queue_.run(CommandList().fill(imported.range(4, 4), 9U));
      if (memory != Memory::kDevice) {
        EXPECT_EQ(imported.host<uint32_t>()[1], 9U);
      }
    }
    const Buffer successor = Upload(Words(3), memory);
    device_.trim();
    EXPECT_EQ(Download(original), (Words{1, 9, 3}));
  }
}

TEST_F(Imports, AnAddressNeedsOnlyTheAlignmentOfItsUse) {
  const Pipeline step = Build("step");
  const uint64_t start = SmallestOffset();
  const Buffer original = Upload(Words((start / 4) + 4, 1));
  const Buffer odd = device_.import_buffer(original.address() + start - 1, 13);
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().dispatch(step, StepLaunch(3, 1), {odd})); },
                      {"aligned"}));
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().fill(odd.range(0, 4), 1U)); }));
  EXPECT_TRUE(Refused([&] { Download(odd.range(1, 16)); }));
  queue_.run(CommandList()
                 .fill(odd.range(0, 1), uint8_t{2})
                 .dispatch(step, StepLaunch(64, 1), {odd.range(1)}));
  EXPECT_EQ(Download(original.range(start - 4)), (Words{0x02000001, 4, 4, 4, 1}));
}

TEST_F(Imports, AKernelSeesThatAnImportOverlapsItsOriginal) {
  const Pipeline overlap = Build("overlap");
  const Buffer original = Upload(Words(32, 1));
  const Buffer imported = device_.import_buffer(original.address(), 128);
  const Buffer seen = device_.create_buffer(128);
  queue_.run(CommandList().dispatch(overlap, {.grid = {1}}, {original, imported, seen}));
  EXPECT_EQ(Download(seen.range(112)), (Words{100, 100, 5, 100}));
}

TEST_F(Imports, AreNotCountedInTheBudget) {
  Need(DAVIT_CAP_MEMORY_BUDGET);
  const Buffer original = device_.create_buffer(1 << 20);
  const uint64_t used = device_.budget().used_bytes;
  const Buffer imported = device_.import_buffer(original.address(), original.size());
  EXPECT_EQ(device_.budget().used_bytes, used);
}

TEST_F(Imports, TheOwnerIsReleasedOnlyAfterTheWork) {
  const Pipeline slow = Build("slow");
  const Buffer original = Upload(Words{3});
  const Queue other = device_.create_queue();
  const auto at_release = std::make_shared<std::promise<Words>>();
  std::future<Words> released = at_release->get_future();
  Ticket ticket;
  {
    const Buffer imported =
        device_.import_buffer(original.address(), 4, Memory::kDevice,
                              std::shared_ptr<const void>(nullptr, [&, at_release](const void*) {
                                at_release->set_value(other.read<uint32_t>(original));
                              }));
    for (uint32_t turn = 0; turn < 3; ++turn) {
      ticket = queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {imported}));
    }
  }
  ticket.wait();
  ASSERT_EQ(released.wait_for(kPatience), std::future_status::ready);
  EXPECT_EQ(released.get(), Words{Slow(Slow(Slow(3)))});
}

TEST_F(Imports, APreparedListHoldsTheOwnerUntilItLetsGo) {
  const Buffer original = Upload(Words{3});
  const auto at_release = std::make_shared<std::promise<void>>();
  const std::future<void> released = at_release->get_future();
  PreparedList list = device_.prepare(CommandList().fill(
      device_.import_buffer(original.address(), 4, Memory::kDevice,
                            std::shared_ptr<const void>(
                                nullptr, [at_release](const void*) { at_release->set_value(); })),
      4U));
  queue_.run(list);
  EXPECT_EQ(Download(original), Words{4});
  EXPECT_EQ(released.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
  queue_.run(list.update({{.target = original}}));
  EXPECT_EQ(released.wait_for(kPatience), std::future_status::ready);
}

TEST_F(Imports, ReleaseIsCalledOnceAndNeverIfTheImportFails) {
  std::atomic<int> calls = 0;
  const Buffer original = device_.create_buffer(4);
  DavitBufferDesc desc = {.size = sizeof(desc),
                          .memory = 99,
                          .bytes = 4,
                          .imported = original.address(),
                          .release = [](void* count) { ++*static_cast<std::atomic<int>*>(count); },
                          .release_context = &calls};
  DavitBuffer handle = nullptr;
  EXPECT_TRUE(Refused(api_.buffer_create(device_.handle(), &desc, &handle)));
  desc.memory = DAVIT_MEMORY_DEVICE;
  check(api_.buffer_create(device_.handle(), &desc, &handle));
  EXPECT_EQ(calls, 0);
  check(api_.buffer_destroy(handle));
  EXPECT_TRUE(Refused(api_.buffer_destroy(handle)));
  desc.imported = 0;
  EXPECT_TRUE(Refused(api_.buffer_create(device_.handle(), &desc, &handle)));
  device_.trim();
  EXPECT_EQ(calls, 1);
}

TEST_F(Imports, AnAddressThatCannotBeRightIsRefused) {
  EXPECT_TRUE(Refused([&] { device_.import_buffer(0, 4); }));
  EXPECT_TRUE(Refused([&] { device_.import_buffer(UINT64_MAX - 3, 8); }));
  EXPECT_EQ(device_.import_buffer(0, 0).size(), 0U);
}

TEST_F(Imports, TwoQueuesOnOneStreamAreInOrderWithNoTickets) {
  const Pipeline slow = Build("slow");
  const Pipeline step = Build("step");
  const Buffer state = Upload(Words{3});
  const Queue imported = device_.create_queue({.stream = queue_.stream()});
  EXPECT_EQ(imported.stream(), queue_.stream());
  const PreparedList list =
      device_.prepare(CommandList().dispatch(step, StepLaunch(1, 1), {state}));
  uint32_t expected = 3;
  for (uint32_t turn = 0; turn < 3; ++turn) {
    queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {state}));
    imported.submit(list);
    expected = (Slow(expected) * 3) + 1;
  }
  queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {state}));
  EXPECT_EQ(imported.read<uint32_t>(state), Words{Slow(expected)});
}

TEST_F(Imports, AStreamOutlivesTheQueueThatImportedIt) {
  const Buffer words = Upload(Words(2));
  device_.create_queue({.stream = queue_.stream()}).submit(CommandList().fill(words, 1U));
  queue_.run(CommandList().fill(words.range(4), 2U));
  EXPECT_EQ(Download(words), (Words{1, 2}));
}

TEST_F(Imports, TheDefaultStreamIsNull) {
  const Buffer word = Upload(Words{0});
  const Queue imported = device_.create_queue({.stream = nullptr});
  const Ticket ticket = imported.submit(CommandList().fill(word, 1U));
  queue_.submit(CommandList(), {ticket});
  EXPECT_EQ(Download(word), Words{1});
}

TEST_F(Imports, AStreamKeepsItsOwnPriority) {
  const uint32_t highest = device_.info().max_queue_priority;
  const Queue urgent = device_.create_queue({.priority = highest});
  EXPECT_EQ(device_.create_queue({.stream = urgent.stream()}).priority(), highest);
  EXPECT_TRUE(Refused([&] { device_.create_queue({.priority = 1, .stream = urgent.stream()}); }));
}

}  // namespace
}  // namespace davit::conformance
