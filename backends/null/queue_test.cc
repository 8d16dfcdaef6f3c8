#include "backends/null/queue.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/executable.h"
#include "backends/null/executor/lowering.h"
#include "base/thread_pool.h"
#include "compiler/ir/text.h"
#include "davit/abi_device.h"

namespace davit::null {
namespace {

constexpr absl::Duration kForever = absl::InfiniteDuration();

// Sets word 1, then runs until the host sets word 0, then copies its parameter to word 2.
constexpr absl::string_view kGate = R"(
  buffer @words slot 0
  parameters @given size 4
  store @words[4] within 8 in_device i32(1)
  loop $1 () {
    %flag:i32 = load @words[0] within 4 in_device acquire
    %open:bool = ne %flag, i32(0)
    if $2 %open {
      exit $1
    } else {
      exit $2
    }
    repeat $1
  }
  %value:i32 = load @given[0] within 4
  store @words[8] within 12 %value
  exit $0
)";

class NullQueue : public testing::Test {
 protected:
  static std::shared_ptr<Buffer> NewWords() {
    return std::make_shared<Buffer>(DAVIT_MEMORY_HOST, AllocateBuffer(16).value());
  }

  static std::atomic_ref<uint32_t> Word(const Buffer& buffer, int index) {
    return std::atomic_ref(static_cast<uint32_t*>(buffer.host_pointer())[index]);
  }

  // The pipeline, the bindings and the parameter are gone when this returns.
  static DavitTicket Dispatch(Queue& queue, absl::string_view text, Buffer& words, uint32_t value) {
    const auto pipeline = std::make_shared<backend::Pipeline>(
        "kernel", std::make_shared<SpirvExecutable>(
                      Kernel::Create(ir::Parse(text).value(), HostInstructionSet()).value()));
    const std::vector<backend::BufferRange> bindings = {{&words, 0, 16}};
    return Submit(queue, backend::DispatchCommand{.pipeline = pipeline.get(),
                                                  .launch = {.grid = {1, 1, 1},
                                                             .fixpoint_iterations = 1,
                                                             .parameters = {&value, sizeof(value)}},
                                                  .bindings = bindings});
  }

  static DavitTicket Submit(Queue& queue, const backend::Command& command,
                            const std::vector<backend::Dependency>& waits = {}) {
    return queue.Submit({.waits = waits, .commands = {&command, 1}}).value();
  }

  std::shared_ptr<ThreadPool> pool_ = std::make_shared<ThreadPool>(2);
  Queue queue_{Stream::Create(pool_, 0)};
  std::shared_ptr<Buffer> words_ = NewWords();
};

TEST_F(NullQueue, WorkRunsWithNobodyWaitingAndAWaitCanTimeOut) {
  const DavitTicket ticket = Dispatch(queue_, kGate, *words_, 42);
  while (Word(*words_, 1) == 0) std::this_thread::yield();
  EXPECT_FALSE(queue_.Wait(ticket, absl::ZeroDuration()).value());
  EXPECT_FALSE(queue_.Wait(ticket, absl::Milliseconds(2)).value());
  Word(*words_, 0) = 1;
  EXPECT_TRUE(queue_.Wait(ticket, absl::Hours(1)).value());
  EXPECT_EQ(Word(*words_, 2), 42);
}

TEST_F(NullQueue, ASubmissionWaitsForAnotherQueueEvenIfThatIsDestroyed) {
  auto first = std::make_unique<Queue>(Stream::Create(pool_, 0));
  const DavitTicket gate = Dispatch(*first, kGate, *words_, 42);
  const DavitTicket copy = Submit(
      queue_, backend::CopyCommand{{words_.get(), 8, 4}, {words_.get(), 12, 4}}, {{&*first, gate}});
  EXPECT_FALSE(queue_.Wait(copy, absl::Milliseconds(2)).value());
  Word(*words_, 0) = 1;
  first.reset();
  uint32_t copied = 0;
  EXPECT_EQ(queue_.Read({words_.get(), 12, 4}, &copied), absl::OkStatus());
  EXPECT_EQ(copied, 42);
}

TEST_F(NullQueue, ABufferLivesExactlyAsLongAsItsWork) {
  Dispatch(queue_, kGate, *words_, 0);
  std::shared_ptr<Buffer> other = NewWords();
  const DavitTicket fill = Submit(queue_, backend::FillCommand{{other.get(), 0, 16}, 7, 1});
  const std::weak_ptr<Buffer> watched = std::exchange(other, nullptr);
  EXPECT_FALSE(watched.expired());
  Word(*words_, 0) = 1;
  EXPECT_TRUE(queue_.Wait(fill, kForever).value());
  EXPECT_TRUE(watched.expired());
}

TEST_F(NullQueue, OrderHoldsWhicheverThreadRunsTheWork) {
  std::vector<DavitTicket> tickets;
  for (uint32_t i = 1; i <= 300; ++i) {
    const backend::BufferRange target = {words_.get(), 2, 12};
    tickets.push_back(Submit(queue_, backend::FillCommand{target, i, 2}));
    if (i % 7 != 0) continue;
    EXPECT_TRUE(queue_.Wait(tickets.back(), i % 2 == 0 ? kForever : absl::Hours(1)).value());
    EXPECT_EQ(Word(*words_, 1), i << 16 | i);
  }
  std::thread other([&] { EXPECT_TRUE(queue_.Wait(tickets.back(), kForever).value()); });
  std::vector<uint16_t> halves(8);
  EXPECT_EQ(queue_.Read({words_.get(), 0, 16}, halves.data()), absl::OkStatus());
  other.join();
  EXPECT_EQ(halves, std::vector<uint16_t>({0, 300, 300, 300, 300, 300, 300, 0}));
}

TEST_F(NullQueue, AFailureStopsLaterWorkAndSparesEarlierTickets) {
  const DavitTicket gate = Dispatch(queue_, kGate, *words_, 42);
  Dispatch(queue_, R"(
    buffer @words slot 0
    private @huge size 0x100000000000000
    %i:i32 = load @words[0] within 4
    store @huge[%i * 4 + 0] within 4 %i
    %first:i32 = load @huge[0] within 4
    store @words[12] within 16 %first
    exit $0)",
           *words_, 0);
  const DavitTicket fill = Submit(queue_, backend::FillCommand{{words_.get(), 8, 4}, 7, 4});
  Word(*words_, 0) = 1;
  EXPECT_EQ(queue_.Wait(fill, kForever).status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_TRUE(queue_.Wait(gate, kForever).value());
  EXPECT_EQ(Word(*words_, 2), 42);
}

using NullQueueDeathTest = NullQueue;

TEST_F(NullQueueDeathTest, AForkedChildUsesAnUnusedQueueAndExitsWithWorkRunning) {
  const auto child = [&] {
    Dispatch(queue_, kGate, *words_, 0);
    while (Word(*words_, 1) == 0) std::this_thread::yield();
    std::exit(0);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace davit::null
