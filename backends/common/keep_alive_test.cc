#include "backends/common/keep_alive.h"

#include <gtest/gtest.h>

#include <array>
#include <memory>

namespace davit::backend {
namespace {

class EmptyBuffer final : public Buffer {
 public:
  EmptyBuffer() : Buffer(DAVIT_MEMORY_DEVICE, 0) {}
  void* host_pointer() const override { return nullptr; }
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

}  // namespace
}  // namespace davit::backend
