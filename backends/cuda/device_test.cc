#include "backends/cuda/device.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "backends/cuda/fake_driver.h"
#include "backends/cuda/stream.h"
#include "backends/cuda/timeline.h"

namespace davit::cuda {
namespace {

class CudaDevice : public testing::Test {
 protected:
  std::shared_ptr<backend::Buffer> NewBuffer(uint64_t size,
                                             DavitMemory memory = DAVIT_MEMORY_DEVICE) {
    return device_->CreateBuffer(memory, size).value();
  }

  static backend::BufferRange Whole(backend::Buffer& buffer) { return {&buffer, 0, buffer.size()}; }

  DavitTicket SubmitFill(backend::Buffer& buffer, uint32_t byte = 0) {
    const backend::Command fill = backend::FillCommand{.target = Whole(buffer), .pattern = byte};
    return queue_->Submit({.commands = {&fill, 1}}).value();
  }

  bool HasEnded(DavitTicket ticket) { return queue_->Wait(ticket, absl::ZeroDuration()).value(); }
  void Await(DavitTicket ticket) {
    EXPECT_TRUE(queue_->Wait(ticket, absl::InfiniteDuration()).value());
  }

  FakeGpu gpu_;
  std::unique_ptr<backend::Device> device_ = CreateDevice(*gpu_.context).value();
  std::unique_ptr<backend::Queue> queue_ = device_->CreateQueue({}).value();
};

TEST_F(CudaDevice, LeavesTheThreadsContextAsItFoundIt) {
  int other = 0;
  for (CUcontext current : {CUcontext{}, reinterpret_cast<CUcontext>(&other)}) {
    gpu_.context_stack = {current};
    Await(SubmitFill(*NewBuffer(4)));
    EXPECT_THAT(gpu_.context_stack, testing::ElementsAre(current));
  }
}

TEST_F(CudaDevice, WritesAndReadsSurviveStagingAtEverySize) {
  std::minstd_rand random(1);
  std::string pattern(4099, '\0');
  std::ranges::generate(pattern, [&] { return static_cast<char>(random()); });
  for (const DavitMemory memory : {DAVIT_MEMORY_DEVICE, DAVIT_MEMORY_HOST}) {
    for (const uint64_t size : {0, 1, 1 << 20, (1 << 20) + 1, 4 << 20, (5 << 20) - 3}) {
      std::string written;
      while (written.size() < size) written += pattern;
      written.resize(size);
      const auto buffer = NewBuffer(size + 1, memory);
      SubmitFill(*buffer, 'f');
      ASSERT_TRUE(queue_->Write({buffer.get(), 1, size}, written.data()).ok());
      std::string read(size + 1, '\0');
      ASSERT_TRUE(queue_->Read(Whole(*buffer), read.data()).ok());
      EXPECT_TRUE(read == "f" + written) << size;
    }
  }
}

TEST_F(CudaDevice, SubmitAndWaitRecordsNoEventAndALongBurstFew) {
  const auto buffer = NewBuffer(4);
  for (int round = 0; round < 100; ++round) Await(SubmitFill(*buffer));
  EXPECT_EQ(gpu_.event_records, 0U);
  for (uint64_t round = 0; round < 10 * Timeline::kLongestUnmarked; ++round) SubmitFill(*buffer);
  EXPECT_LE(gpu_.event_records, 10U);
}

TEST_F(CudaDevice, AHostThatWaitsForOlderTicketsDoesNotWaitForNewerWork) {
  const auto buffer = NewBuffer(4);
  DavitTicket older = SubmitFill(*buffer);
  for (uint64_t round = 0; round < 3 * Timeline::kExactSubmissions; ++round) {
    const DavitTicket newer = SubmitFill(*buffer);
    ASSERT_FALSE(HasEnded(older));
    Await(older);
    ASSERT_FALSE(HasEnded(newer));
    older = newer;
  }
  EXPECT_LE(gpu_.events.size(), 2U);
}

TEST_F(CudaDevice, AnUnmarkedTicketEndsNoSoonerThanItsWork) {
  const auto buffer = NewBuffer(1, DAVIT_MEMORY_HOST);
  for (uint32_t byte = 1; byte <= 100; ++byte) SubmitFill(*buffer, byte);
  EXPECT_FALSE(HasEnded(98));
  EXPECT_FALSE(queue_->Wait(98, absl::Microseconds(1)).value());
  Await(98);
  EXPECT_GE(*static_cast<uint8_t*>(buffer->host_pointer()), 98);
}

TEST_F(CudaDevice, OneQueueWaitsForAnother) {
  const auto buffer = NewBuffer(1);
  const backend::Dependency filled = {.queue = queue_.get(), .ticket = SubmitFill(*buffer, 'f')};
  const auto reader = device_->CreateQueue({}).value();
  ASSERT_TRUE(reader->Submit({.waits = {&filled, 1}}).ok());
  char byte = 0;
  ASSERT_TRUE(reader->Read(Whole(*buffer), &byte).ok());
  EXPECT_EQ(byte, 'f');
}

TEST_F(CudaDevice, ABufferDestroyedInUseIsReusedOnlyOnceItsWorkHasEnded) {
  SubmitFill(*NewBuffer(1000));
  const auto second = NewBuffer(1000);
  EXPECT_EQ(gpu_.allocations.size(), 2U);
  gpu_.RunAll();
  const auto third = NewBuffer(1000);
  EXPECT_EQ(gpu_.allocations.size(), 2U);
}

TEST_F(CudaDevice, ResourcesAreReleasedThoughTheHostNeverWaits) {
  const auto buffer = NewBuffer(4);
  const auto other = NewBuffer(4);
  for (uint64_t round = 0; round < Timeline::kExactSubmissions; ++round) SubmitFill(*buffer);
  for (uint64_t round = 0; round <= 2 * Timeline::kLongestUnmarked; ++round) {
    SubmitFill(*other);
    gpu_.RunAll();
  }
  EXPECT_EQ(buffer.use_count(), 1);
}

TEST_F(CudaDevice, OutOfMemoryTakesBackIdleAndDestroyedBuffersFirst) {
  gpu_.free_device_bytes = 4096;
  NewBuffer(1024);
  SubmitFill(*NewBuffer(2048));
  const auto all = NewBuffer(4096);
  const absl::Status status = device_->CreateBuffer(DAVIT_MEMORY_DEVICE, 256).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(status.ToString(), testing::HasSubstr("256 bytes of device memory"));
  EXPECT_TRUE(device_->Health().ok());
}

TEST_F(CudaDevice, IdleMemoryStaysUnderItsBudgetWithTheOldestFreedFirst) {
  constexpr uint64_t kMebibyte = 1 << 20;  // The budget is 64 of them.
  for (const uint64_t size : {32, 24, 16, 65}) NewBuffer(size * kMebibyte);
  EXPECT_EQ(UINT64_MAX - gpu_.free_device_bytes, (24 + 16) * kMebibyte);
}

TEST_F(CudaDevice, AFaultIsStickyAndNamesTheKernelsThatWereRunning) {
  const auto buffer = NewBuffer(4);
  const CurrentContext current(*gpu_.context);
  const auto stream = Stream::Create(*gpu_.context).value();
  stream->log().Add("finished.comp");
  stream->log().EndBefore(stream->log().position());
  stream->log().Add("wild.comp");
  const DavitTicket ticket = SubmitFill(*buffer);

  gpu_.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  const absl::Status loss = queue_->Wait(ticket, absl::InfiniteDuration()).status();
  EXPECT_THAT(loss.ToString(),
              testing::StartsWith("ABORTED: cuda: Fake GPU was lost while running wild.comp: "));
  EXPECT_EQ(device_->Health(), loss);
  EXPECT_EQ(queue_->Submit({}).status(), loss);
  EXPECT_EQ(device_->CreateBuffer(DAVIT_MEMORY_DEVICE, 0).status(), loss);
}

TEST_F(CudaDevice, ObjectsEndQuietlyOnceTheDriverHasShutDown) {
  SubmitFill(*NewBuffer(4));
  gpu_.fault = CUDA_ERROR_DEINITIALIZED;
  EXPECT_EQ(queue_->Submit({}).status().code(), absl::StatusCode::kUnavailable);
  queue_.reset();
  device_.reset();
  EXPECT_EQ(gpu_.allocations.size(), 1U);
  gpu_.allocations.clear();
}

}  // namespace
}  // namespace davit::cuda
