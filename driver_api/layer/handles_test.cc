#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using Handles = ShimTest;

DavitBufferInfo InfoOf(DavitBuffer buffer) {
  DavitBufferInfo info = {.size = sizeof(info)};
  check(davit_api()->buffer_info(buffer, &info));
  return info;
}

TEST_F(Handles, AStaleHandleStaysStaleWhenItsSlotIsReused) {
  const Device device = Open();
  DavitBuffer stale = device.create_buffer(4).handle();
  const Buffer successor = device.create_buffer(8);
  EXPECT_INVALID("has been destroyed", InfoOf(stale));
  EXPECT_INVALID("has been destroyed", check(davit_api()->buffer_destroy(stale)));
  EXPECT_EQ(InfoOf(successor.handle()).bytes, 8U);
}

TEST_F(Handles, NullWrongKindAndMadeUpHandlesAreErrors) {
  const Device device = Open();
  const Queue queue = device.create_queue();
  EXPECT_INVALID("is null", InfoOf(nullptr));
  EXPECT_EQ(davit_api()->buffer_destroy(nullptr), nullptr);
  EXPECT_INVALID("a queue handle was given in place of a buffer",
                 InfoOf(reinterpret_cast<DavitBuffer>(queue.handle())));
  EXPECT_INVALID("is not a buffer handle", InfoOf(reinterpret_cast<DavitBuffer>(&table)));
  std::mt19937_64 random(1);
  for (int round = 0; round < 1000; ++round) {
    const uint64_t bits = random() >> round % 64;
    EXPECT_INVALID(
        "handle",
        InfoOf(reinterpret_cast<DavitBuffer>(bits)));  // NOLINT(performance-no-int-to-ptr)
  }
}

TEST_F(Handles, AnotherDevicesObjectsAreRefused) {
  const Device device = Open();
  const Device other = Open();
  const Queue queue = device.create_queue();
  EXPECT_INVALID("buffer belongs to another device", queue.read<char>(other.create_buffer(4)));
  const Queue foreign = other.create_queue();
  EXPECT_INVALID("queue belongs to another device", queue.submit({}, {foreign.submit({})}));
  const Pipeline pipeline = Saxpy(other);
  EXPECT_INVALID("pipeline belongs to another device",
                 queue.submit(CommandList().dispatch(pipeline, SaxpyLaunch(1), {})));
}

TEST_F(Handles, ThePluginSeesChildrenEndBeforeParents) {
  static std::string order;
  order.clear();
  table.backend_close = [](DavitBackend backend) {
    return order += "backend ", example.backend_close(backend);
  };
  table.device_close = [](DavitDevice device) {
    return order += "device ", example.device_close(device);
  };
  table.buffer_destroy = [](DavitBuffer buffer) {
    return order += "buffer ", example.buffer_destroy(buffer);
  };
  {
    const Buffer survivor = Open().create_buffer(4);
    EXPECT_EQ(order, "");
  }
  EXPECT_EQ(order, "buffer device backend ");
}

TEST_F(Handles, AnObjectDestroyedDuringACallEndsAfterIt) {
  static DavitBuffer victim;
  static int destroyed;
  destroyed = 0;
  table.buffer_destroy = [](DavitBuffer buffer) {
    return ++destroyed, example.buffer_destroy(buffer);
  };
  table.queue_write = [](DavitQueue queue, const DavitBufferRange* target, const void* source) {
    std::thread([] { check(davit_api()->buffer_destroy(victim)); }).join();
    EXPECT_EQ(destroyed, 0);
    return example.queue_write(queue, target, source);
  };
  const Device device = Open();
  const Buffer buffer = device.create_buffer(4);
  victim = buffer.handle();
  device.create_queue().write(buffer, Bytes::of(7));
  EXPECT_EQ(destroyed, 1);
}

TEST_F(Handles, ThreadsThatRaceToUseAndDestroyEndEachObjectOnce) {
  static std::atomic<int> destroyed;
  destroyed = 0;
  table.buffer_destroy = [](DavitBuffer buffer) {
    return ++destroyed, example.buffer_destroy(buffer);
  };
  constexpr int kThreads = 4;
  constexpr int kRounds = 2000;
  const Device device = Open();
  const Queue queue = device.create_queue();
  std::atomic<DavitBuffer> latest = nullptr;
  const auto race = [&] {
    CommandList list;
    for (int round = 0; round < kRounds; ++round) {
      const Buffer mine = device.create_buffer(64);
      DavitBuffer theirs = latest.exchange(mine.handle());
      list.clear();
      try {
        queue.run(list.fill({theirs, 0, 64}, round));
        check(davit_api()->buffer_destroy(theirs));
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), Code::kInvalidArgument);
      }
    }
  };
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) thread = std::thread(race);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(destroyed, kThreads * kRounds);
}

}  // namespace
}  // namespace davit::test
