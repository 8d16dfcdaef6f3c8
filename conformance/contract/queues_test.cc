// Order within a queue and between queues, tickets, time-outs and timestamps.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Queues = Contract;

constexpr uint64_t kLargeBytes = 4 << 20;

TEST_F(Queues, EachCommandSeesWhatEarlierOnesWrote) {
  const Buffer buffer = Upload(Words(65));
  CommandList commands;
  commands.fill(buffer.range(0, 4), 42U);
  for (uint64_t i = 0; i < 64; ++i)
    commands.copy(buffer.range(4 * i, 4), buffer.range(4 * i + 4, 4));
  queue_.run(commands.fill(buffer.range(0, 4), 42U));
  EXPECT_EQ(Download(buffer), Words(65, 42));
}

TEST_F(Queues, KernelsRunInOrderWithinAndAcrossSubmissions) {
  const Pipeline step = Build("step");
  Words expected = RandomWords(300);
  const Buffer state = Upload(expected);
  for (uint32_t term = 0; term < 60; term += 2) {
    queue_.submit(CommandList()
                      .dispatch(step, StepLaunch(300, term), {state})
                      .dispatch(step, StepLaunch(300, term + 1), {state}));
    expected = Affine(Affine(expected, 3, term), 3, term + 1);
  }
  EXPECT_TRUE(Same(Download(state), expected));
}

TEST_F(Queues, WritesAndReadsFollowEarlierWork) {
  const Buffer buffer = device_.create_buffer(kLargeBytes);
  queue_.submit(CommandList().fill(buffer, 1U));
  queue_.write(buffer.range(kLargeBytes - 4), Words{2});
  queue_.submit(CommandList().fill(buffer.range(kLargeBytes - 8, 4), 3U));
  EXPECT_EQ(Download(buffer.range(kLargeBytes - 12)), (Words{1, 3, 2}));
}

TEST_F(Queues, AListMayChangeAsSoonAsItIsSubmitted) {
  const Pipeline slow = Build("slow");
  const Pipeline step = Build("step");
  const Buffer first = Upload(Words{1});
  const Buffer second = Upload(Words{2});
  queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {first}));
  CommandList commands;
  queue_.submit(commands.dispatch(step, StepLaunch(1, 10), {first}));
  queue_.submit(commands.set_launch(0, StepLaunch(1, 20)).set_bindings(0, {second}));
  commands.set_launch(0, StepLaunch(1, 30));
  EXPECT_EQ(Download(first), Words{(Slow(1) * 3) + 10});
  EXPECT_EQ(Download(second), Words{26});
}

TEST_F(Queues, OneWrongCommandStopsThemAll) {
  const Buffer buffer = Upload(Words{1, 2});
  EXPECT_TRUE(
      Refused([&] { queue_.submit(CommandList().fill(buffer, 7U).fill(buffer.range(8, 4), 7U)); }));
  EXPECT_EQ(Download(buffer), (Words{1, 2}));
}

TEST_F(Queues, TicketsRiseEvenForAnEmptyList) {
  const Buffer buffer = device_.create_buffer(4);
  DavitTicket last = 0;
  for (int i = 0; i < 200; ++i) {
    CommandList commands;
    if (i % 3 != 0) commands.fill(buffer, i);
    const DavitTicket ticket = queue_.submit(commands).ticket;
    ASSERT_GT(ticket, last);
    last = ticket;
  }
}

TEST_F(Queues, TicketZeroIsAlwaysComplete) {
  EXPECT_TRUE(Ticket(queue_.handle(), 0).is_complete());
}

TEST_F(Queues, ACompleteTicketCompletesAllBeforeItForGood) {
  const Buffer buffer = device_.create_buffer(4096);
  std::vector<Ticket> tickets(300);
  for (Ticket& ticket : tickets) ticket = queue_.submit(CommandList().fill(buffer, 1U));
  tickets[150].wait();
  for (size_t i = 0; i <= 150; ++i) ASSERT_TRUE(tickets[i].is_complete()) << i;
  tickets.back().wait();
  queue_.submit(CommandList().fill(buffer, 2U));
  for (const Ticket& ticket : tickets) ASSERT_TRUE(ticket.is_complete());
}

TEST_F(Queues, OnlySubmittedTicketsCanBeWaitedOn) {
  const Ticket future(queue_.handle(), queue_.submit(CommandList()).ticket + 1000);
  EXPECT_TRUE(Refused([&] { future.wait(); }));
  EXPECT_TRUE(Refused([&] { device_.create_queue().submit(CommandList(), {future}); }));
}

TEST_F(Queues, PollingAloneSeesWorkThrough) {
  const Buffer buffer = device_.create_buffer(kLargeBytes);
  const Ticket ticket = queue_.submit(CommandList().fill(buffer, 5U));
  while (!ticket.is_complete()) {
  }
  EXPECT_EQ(device_.create_queue().read<uint32_t>(buffer.range(kLargeBytes - 4)), Words{5});
}

TEST_F(Queues, AWaitThatTimesOutIsNoErrorAndOneThatCompletesIsTrue) {
  const Pipeline slow = Build("slow");
  const Queue other = device_.create_queue();
  for (const int64_t nanoseconds : {int64_t{1}, int64_t{50'000}, INT64_MAX}) {
    const Buffer state = Upload(Words{3});
    const Ticket ticket = queue_.submit(CommandList().dispatch(slow, SlowLaunch(), {state}));
    while (!ticket.wait_for(std::chrono::nanoseconds(nanoseconds))) {
      ASSERT_NE(nanoseconds, INT64_MAX) << "a wait of 292 years timed out";
    }
    EXPECT_EQ(other.read<uint32_t>(state), Words{Slow(3)});
  }
}

TEST_F(Queues, ATimeOutMayBeNegativeFractionalOrEndless) {
  const Buffer large = device_.create_buffer(kLargeBytes);
  const Ticket ticket = queue_.submit(CommandList().fill(large, 1U));
  EXPECT_TRUE(ticket.wait_for(std::chrono::hours::max()));
  EXPECT_TRUE(ticket.wait_for(std::chrono::seconds(-1)));
  EXPECT_TRUE(ticket.wait_for(std::chrono::duration<double>(1e-12)));
}

TEST_F(Queues, AWaitEndsAtItsTimeOutWhileTheWorkGoesOn) {
  const Pipeline slow = Build("slow");
  const Buffer state = Upload(Words{3});
  // More work each time, until there is enough to outlast the wait on this device.
  for (uint32_t rounds = 30'000; rounds < 100'000'000; rounds *= 4) {
    const Ticket ticket = queue_.submit(
        CommandList().dispatch(slow, {.grid = {1}, .parameters = Parameters::of(rounds)}, {state}));
    if (ticket.is_complete() && rounds > 1'000'000) return;  // It works inside `submit`.
    if (ticket.wait_for(std::chrono::microseconds(100))) continue;
    EXPECT_TRUE(ticket.wait_for(kPatience));
    return;
  }
  ADD_FAILURE() << "no wait timed out";
}

TEST_F(Queues, WaitsOrderCopiesAcrossQueues) {
  const Queue other = device_.create_queue();
  const Buffer large = Upload(Words(kLargeBytes / 4));
  const Buffer seen = device_.create_buffer(64);
  Ticket copied;
  Words expected;
  for (uint32_t round = 0; round < 16; ++round) {
    const Ticket filled = queue_.submit(CommandList().fill(large, round + 1), {copied});
    copied = other.submit(
        CommandList().copy(large.range(kLargeBytes - 4), seen.range(uint64_t{4} * round, 4)),
        {filled});
    expected.push_back(round + 1);
  }
  EXPECT_EQ(other.read<uint32_t>(seen), expected);
}

TEST_F(Queues, ASubmissionWaitsForEveryTicketThatItNames) {
  const Pipeline slow = Build("slow");
  const Queue left = device_.create_queue();
  const Queue right = device_.create_queue();
  const Buffer first = Upload(Words{1});
  const Buffer second = Upload(Words{2});
  const Buffer both = Upload(Words(2));
  const Ticket own = queue_.submit(CommandList());
  const Ticket one = left.submit(CommandList().dispatch(slow, SlowLaunch(), {first}));
  const Ticket two = right.submit(CommandList().dispatch(slow, SlowLaunch(), {second}));
  // An empty list passes its waits on to what follows it.
  queue_.submit(CommandList(), {one, own, two});
  queue_.submit(CommandList().copy(first, both.range(0, 4)).copy(second, both.range(4, 4)));
  EXPECT_EQ(Download(both), (Words{Slow(1), Slow(2)}));
}

TEST_F(Queues, TimestampsNeverFallAndRiseAcrossWork) {
  Need(DAVIT_CAP_TIMESTAMPS);
  const Buffer large = device_.create_buffer(kLargeBytes);
  const Buffer stamps = Upload(Words(8));
  CommandList commands;
  commands.timestamp(stamps.range(0, 8));
  for (uint32_t i = 0; i < 8; ++i) commands.fill(large, i);
  queue_.submit(commands.timestamp(stamps.range(8, 8)));
  queue_.submit(CommandList().timestamp(stamps.range(16, 8)));
  const std::vector<uint64_t> ticks = queue_.read<uint64_t>(stamps);
  EXPECT_LT(ticks[0], ticks[1]);
  EXPECT_LE(ticks[1], ticks[2]);
  EXPECT_EQ(ticks[3], 0U);
  EXPECT_GT(device_.info().timestamp_period_ns, 0);
}

TEST_F(Queues, ATimestampTakesEightAlignedBytes) {
  Need(DAVIT_CAP_TIMESTAMPS);
  const Buffer stamps = device_.create_buffer(32);
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().timestamp(stamps.range(4, 8))); }));
  EXPECT_TRUE(Refused([&] { queue_.run(CommandList().timestamp(stamps.range(0, 4))); }));
}

}  // namespace
}  // namespace davit::conformance
