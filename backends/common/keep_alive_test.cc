#include "backends/common/keep_alive.h"

#include <gtest/gtest.h>

#include <array>
#include <memory>
#include <random>
#include <vector>

namespace davit::backend {
namespace {

class EmptyBuffer final : public Buffer {
 public:
  EmptyBuffer() : Buffer(DAVIT_MEMORY_DEVICE, 0, 0) {}
};

TEST(KeepAlive, AResourceLivesUntilItsLastUseIsComplete) {
  KeepAlive alive;
  const auto once = std::make_shared<EmptyBuffer>();
  const auto twice = std::make_shared<EmptyBuffer>();
  alive.Hold(once.get(), 1);
  alive.Hold(twice.get(), 1);
  alive.Hold(twice.get(), 2);
  alive.Release(1);
  EXPECT_EQ(once.use_count(), 1);
  EXPECT_EQ(twice.use_count(), 2);
  alive.Hold(twice.get(), 3);
  alive.Release(2);
  EXPECT_EQ(twice.use_count(), 2);
  alive.Release(3);
  EXPECT_EQ(twice.use_count(), 1);
}

TEST(KeepAlive, HoldsAllThatCommandsName) {
  std::array<std::shared_ptr<EmptyBuffer>, 5> buffers;
  for (auto& buffer : buffers) buffer = std::make_shared<EmptyBuffer>();
  const auto pipeline = std::make_shared<Pipeline>("kernel", nullptr);
  const std::array<BufferRange, 2> bindings = {{{.buffer = buffers[0].get()}, {}}};
  KeepAlive alive;
  alive.Hold(
      {DispatchCommand{.pipeline = pipeline.get(), .bindings = bindings},
       CopyCommand{.source = {buffers[1].get()}, .target = {buffers[2].get()}},
       FillCommand{.target = {buffers[3].get()}}, TimestampCommand{.target = {buffers[4].get()}}},
      1);
  EXPECT_EQ(pipeline.use_count(), 2);
  for (const auto& buffer : buffers) EXPECT_EQ(buffer.use_count(), 2);
}

TEST(KeepAlive, HoldsExactlyWhatIncompleteTicketsUse) {
  std::vector<std::shared_ptr<EmptyBuffer>> buffers(40);
  for (auto& buffer : buffers) buffer = std::make_shared<EmptyBuffer>();
  std::vector<DavitTicket> last_uses(buffers.size());
  std::minstd_rand random(1);
  KeepAlive alive;
  DavitTicket completed = 0;
  for (DavitTicket ticket = 1; ticket < 2000; ++ticket) {
    const size_t used = random() % buffers.size();
    alive.Hold(buffers[used].get(), last_uses[used] = ticket);
    if (random() % 16 == 0) alive.Release(completed += random() % (ticket - completed + 1));
    for (size_t index = 0; index < buffers.size(); ++index) {
      ASSERT_EQ(buffers[index].use_count(), last_uses[index] > completed ? 2 : 1) << ticket;
    }
  }
}

}  // namespace
}  // namespace davit::backend
