// Callbacks on a queue's tickets.

#include <cstdint>
#include <future>
#include <memory>
#include <numeric>
#include <optional>
#include <thread>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Callbacks = Contract;

TEST_F(Callbacks, EachRunsOnceAfterItsWorkAndBeforeItsQueueIsGone) {
  constexpr uint32_t kCount = 50;
  const Buffer large = device_.create_buffer(1 << 20);
  const Buffer marks = Upload(Words(kCount));
  Words seen;
  {
    const Queue queue = device_.create_queue();
    for (uint32_t i = 0; i < kCount; ++i) {
      const BufferRange mark = marks.range(uint64_t{4} * i, 4);
      queue.submit(CommandList().fill(large, i + 1).copy(large.range(large.size() - 4), mark))
          .then([&, mark](const Error* failure) {
            seen.push_back(failure == nullptr ? Download(mark)[0] : 0);
          });
    }
  }
  Words expected(kCount);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(seen, expected);
}

TEST_F(Callbacks, RunLowestTicketFirstWhateverTheOrderOfAsking) {
  std::promise<void> all_added;
  Words order;
  {
    const Queue queue = device_.create_queue();
    std::vector<Ticket> tickets(5);
    for (Ticket& ticket : tickets) ticket = queue.submit(CommandList());
    tickets[0].then([go = all_added.get_future().share()](const Error*) { go.wait(); });
    for (const uint32_t i : {4, 2, 3, 1, 2}) {
      tickets[i].then([&, i](const Error*) { order.push_back(i); });
    }
    all_added.set_value();
  }
  EXPECT_EQ(order, (Words{1, 2, 2, 3, 4}));
}

TEST_F(Callbacks, ComeOnAnotherThreadThoughNobodyWaits) {
  const Buffer word = device_.create_buffer(4);
  for (const bool ended : {false, true}) {
    const auto caller = std::make_shared<std::promise<std::thread::id>>();
    std::future<std::thread::id> called = caller->get_future();
    const Ticket ticket = queue_.submit(CommandList().fill(word, 1U));
    if (ended) ticket.wait();
    ticket.then([caller](const Error*) { caller->set_value(std::this_thread::get_id()); });
    ASSERT_EQ(called.wait_for(kPatience), std::future_status::ready);
    EXPECT_NE(called.get(), std::this_thread::get_id());
  }
}

TEST_F(Callbacks, MayUseTheirQueueAndAddOthers) {
  const Buffer words = Upload(Words(2));
  const auto result = std::make_shared<std::promise<Words>>();
  std::future<Words> ready = result->get_future();
  queue_.submit(CommandList().fill(words.range(0, 4), 1U)).then([&, result](const Error*) {
    queue_.run(CommandList().copy(words.range(0, 4), words.range(4, 4)));
    queue_.submit(CommandList().fill(words.range(0, 4), 2U)).then([&, result](const Error*) {
      result->set_value(Download(words));
    });
  });
  EXPECT_EQ(ready.get(), (Words{2, 1}));
}

TEST_F(Callbacks, MayDestroyTheirQueueAndTheLaterOnesStillRun) {
  std::optional<Queue> queue = Device::open(device_.backend()).create_queue();
  std::promise<void> all_added;
  const auto last = std::make_shared<std::promise<bool>>();
  std::future<bool> succeeded = last->get_future();
  queue->submit(CommandList()).then([&, go = all_added.get_future().share()](const Error*) {
    go.wait();
    queue.reset();
  });
  queue->submit(CommandList()).then([last](const Error* failure) {
    last->set_value(failure == nullptr);
  });
  all_added.set_value();
  EXPECT_TRUE(succeeded.get());
  EXPECT_FALSE(queue.has_value());
}

TEST_F(Callbacks, OneThatBlocksHoldsUpNoWorkAndNoOtherQueue) {
  const Buffer word = Upload(Words{0});
  std::promise<void> done;
  queue_.submit(CommandList()).then([go = done.get_future().share()](const Error*) {
    go.wait_for(kPatience);
  });
  bool called = false;
  const Ticket filled = queue_.submit(CommandList().fill(word, 5U));
  device_.create_queue().submit(CommandList(), {filled}).then([&](const Error*) { called = true; });
  EXPECT_EQ(Download(word), Words{5});
  done.set_value();
  EXPECT_TRUE(called);
}

TEST_F(Callbacks, OneThatIsRefusedIsFreedAndNeverCalled) {
  const auto calls = std::make_shared<int>(0);
  const Ticket last = queue_.submit(CommandList());
  EXPECT_TRUE(Refused(
      [&] { Ticket(queue_.handle(), last.ticket + 1).then([calls](const Error*) { ++*calls; }); }));
  EXPECT_TRUE(Refused([&] { last.then(nullptr); }));
  EXPECT_EQ(calls.use_count(), 1);
  EXPECT_EQ(*calls, 0);
}

TEST_F(Callbacks, ATicketMadeByDefaultCallsAtOnce) {
  bool succeeded = false;
  Ticket().then([&](const Error* failure) { succeeded = failure == nullptr; });
  EXPECT_TRUE(succeeded);
}

}  // namespace
}  // namespace davit::conformance
