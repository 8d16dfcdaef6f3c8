// Which bytes of a checking device's buffers count as written, whatever writes them.

#include "backends/null/checker/written.h"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "backends/common/backend.h"
#include "backends/null/buffer.h"
#include "backends/null/checker/test_launch.h"
#include "backends/null/device.h"
#include "backends/null/executable.h"

namespace davit::null::check {
namespace {

// Stands for a checked kernel.
class ActedKernel final : public Executable {
 public:
  bool deterministic() const override { return false; }
  absl::Status Run(absl::string_view /*name*/, const Launch& launch,
                   Helpers helpers) const override {
    EXPECT_EQ(helpers.pool.threads(), 1);
    return act(launch);
  }

  std::function<absl::Status(const Launch&)> act = [](const Launch&) { return absl::OkStatus(); };
};

class Written : public testing::Test {
 protected:
  using Held = std::shared_ptr<backend::Buffer>;

  Written() { kernel_->Attach(nullptr, session_); }

  static Held New(Device& device, DavitMemory memory = DAVIT_MEMORY_DEVICE) {
    return device.CreateBuffer(memory, 16).value();
  }

  // "#" for each written byte, and "." for each other.
  static std::string Map(const Held& buffer) {
    std::string map;
    for (uint64_t i = 0; i < buffer->size(); ++i) {
      map += FirstUnwritten(BytesOf({buffer.get(), i, 1})) == 1 ? '#' : '.';
    }
    return map;
  }

  static absl::Status Run(Device& device, const backend::Command& command) {
    const std::unique_ptr<backend::Queue> queue = device.CreateQueue({}).value();
    return queue->Wait(queue->Submit({.commands = {&command, 1}}).value(), absl::InfiniteDuration())
        .status();
  }

  void Fill(const Held& buffer, uint64_t offset, uint64_t size) {
    EXPECT_EQ(Run(device_, backend::FillCommand{{buffer.get(), offset, size}}), absl::OkStatus());
  }

  Device device_{Options{}};
  Held buffer_ = New(device_);
  std::shared_ptr<Session> session_ = std::make_shared<Session>();
  std::shared_ptr<ActedKernel> kernel_ = std::make_shared<ActedKernel>();
  std::shared_ptr<backend::Pipeline> pipeline_ =
      std::make_shared<backend::Pipeline>("k.comp", kernel_);
};

TEST_F(Written, OnlyDeviceMemoryOfADeviceThatLooksStartsUnwritten) {
  Device plain(1);
  Device ignoring(Ignoring(Kind::kUninitialized));
  std::array<char, 16> own = {};
  EXPECT_EQ(Map(buffer_), "................");
  for (const Held& other :
       {New(device_, DAVIT_MEMORY_HOST), New(device_, DAVIT_MEMORY_MANAGED), New(plain),
        New(ignoring),
        device_.ImportBuffer(DAVIT_MEMORY_DEVICE, reinterpret_cast<uint64_t>(own.data()), 16)
            .value()}) {
    EXPECT_EQ(Map(other), "################");
  }
}

TEST_F(Written, WritesFillsAndTimestampsCount) {
  EXPECT_TRUE(device_.CreateQueue({}).value()->Write({buffer_.get(), 1, 2}, "ab").ok());
  Fill(buffer_, 4, 3);
  EXPECT_TRUE(Run(device_, backend::TimestampCommand{{buffer_.get(), 8, 8}}).ok());
  EXPECT_EQ(Map(buffer_), ".##.###.########");
}

TEST_F(Written, ACopyCarriesUnwrittenBytesEvenOnAnotherDevicesQueue) {
  Device peer(Options{});
  Device plain(1);
  const Held target = New(peer);
  Fill(buffer_, 2, 3);
  Fill(target, 0, 16);
  EXPECT_TRUE(Run(plain, backend::CopyCommand{{buffer_.get(), 0, 8}, {target.get(), 4, 8}}).ok());
  EXPECT_EQ(Map(target), "####..###...####");
  EXPECT_TRUE(Run(plain, backend::CopyCommand{{target.get(), 0, 15}, {target.get(), 1, 15}}).ok());
  EXPECT_EQ(Map(target), "#####..###...###");
  const Held host = New(plain);
  EXPECT_TRUE(Run(peer, backend::CopyCommand{{host.get(), 0, 4}, {buffer_.get(), 12, 4}}).ok());
  EXPECT_EQ(Map(buffer_), "..###.......####");
}

TEST_F(Written, ALargeCopyMayOverlapInEitherDirection) {
  constexpr uint64_t kMebibyte = 1 << 20;
  const Held large = device_.CreateBuffer(DAVIT_MEMORY_DEVICE, 3 * kMebibyte).value();
  const std::span<std::byte> bytes = BytesOf({large.get(), 0, large->size()});
  NoteWritten(bytes.first(kMebibyte - 1));
  NoteWritten(bytes.subspan(kMebibyte));
  NoteCopied(bytes.first(2 * kMebibyte), &bytes[5]);
  EXPECT_EQ(FirstUnwritten(bytes), kMebibyte + 4);
  EXPECT_EQ(FirstUnwritten(bytes.subspan(kMebibyte + 5)), 2 * kMebibyte - 5);
  NoteCopied(bytes.subspan(8), bytes.data());
  EXPECT_EQ(FirstUnwritten(bytes), kMebibyte - 4);
}

TEST_F(Written, AnImportSharesTheRecordUnlessItsWritesCannotBeSeen) {
  Device plain(1);
  const Held alias = device_.ImportBuffer(DAVIT_MEMORY_DEVICE, buffer_->address() + 4, 4).value();
  Fill(alias, 1, 1);
  EXPECT_EQ(Map(alias), ".#..");
  EXPECT_TRUE(plain.ImportBuffer(DAVIT_MEMORY_DEVICE, buffer_->address() + 10, 2).ok());
  EXPECT_TRUE(device_.ImportBuffer(DAVIT_MEMORY_HOST, buffer_->address() + 14, 2).ok());
  EXPECT_EQ(Map(buffer_), ".....#....##..##");
}

TEST_F(Written, ARecordEndsWithItsBuffer) {
  const uint64_t address = buffer_->address();
  EXPECT_NE(TerritoryOf(address).record, nullptr);
  buffer_.reset();
  EXPECT_EQ(TerritoryOf(address).record, nullptr);
}

TEST_F(Written, FeedbackCarriesBytesAndTheChangedWordIsWritten) {
  const Held target = New(device_);
  const Held flags = New(device_);
  Fill(buffer_, 0, 4);
  Fill(target, 8, 8);
  kernel_->act = [](const Launch& launch) {
    launch.buffers[2][4] = std::byte{1};
    return absl::OkStatus();
  };
  const DavitFeedback feedback = {.source_slot = 0, .target_slot = 1};
  const std::vector<backend::BufferRange> bindings = {
      {buffer_.get(), 0, 16}, {target.get(), 0, 16}, {flags.get(), 0, 16}};
  backend::DispatchCommand dispatch = {.pipeline = pipeline_.get(),
                                       .launch = {.grid = {1, 1, 1}, .fixpoint_iterations = 2},
                                       .bindings = bindings};
  dispatch.launch.flags = DAVIT_LAUNCH_UNTIL_UNCHANGED;
  dispatch.launch.feedback = &feedback;
  dispatch.launch.feedback_count = 1;
  dispatch.launch.changed_slot = 2;
  dispatch.launch.changed_offset = 4;
  EXPECT_TRUE(Run(device_, dispatch).ok());
  EXPECT_EQ(Map(target), "####............");
  EXPECT_EQ(Map(flags), "....####........");
}

TEST_F(Written, AnUnwrittenIndirectGridFailsItsQueueAndSparesTheDevice) {
  const backend::DispatchCommand dispatch = {.pipeline = pipeline_.get(),
                                             .launch = {.fixpoint_iterations = 1},
                                             .indirect_grid = {buffer_.get(), 0, 12}};
  Fill(buffer_, 0, 4);
  const absl::Status status = Run(device_, dispatch);
  EXPECT_EQ(status.code(), absl::StatusCode::kFailedPrecondition);
  EXPECT_TRUE(
      absl::StartsWith(status.message(), "k.comp: the y size of the indirect grid is uninit"));
  EXPECT_EQ(session_->TakeFindings().size(), 1);
  Fill(buffer_, 4, 8);
  EXPECT_EQ(Run(device_, dispatch), absl::OkStatus());
}

TEST_F(Written, ADispatchsOutputsAreZerosButAPersistentBindingIsItsBuffer) {
  using BindingKind = backend::HostBinding::Kind;
  std::vector<backend::HostBinding> bindings = {
      {.kind = BindingKind::kOutput, .size = 16},
      {.kind = BindingKind::kPersistent, .size = 16, .persistent = {buffer_.get(), 0, 16}}};
  std::vector<uint64_t> firsts;
  kernel_->act = [&](const Launch& launch) {
    for (const std::span<std::byte> bytes : launch.buffers) firsts.push_back(FirstUnwritten(bytes));
    return absl::OkStatus();
  };
  const backend::HostDispatch item = {.pipeline = pipeline_.get(),
                                      .launch = {.grid = {1, 1, 1}, .fixpoint_iterations = 1},
                                      .bindings = absl::MakeSpan(bindings)};
  EXPECT_TRUE(device_.Dispatch({&item, 1}, [] { return absl::OkStatus(); }).ok());
  EXPECT_EQ(firsts, std::vector<uint64_t>({16, 0}));
}

TEST_F(Written, LaunchesOnSeveralThreadsShareARecordThatEndsWhole) {
  const Held shared = device_.CreateBuffer(DAVIT_MEMORY_DEVICE, 4 * 64 * 20).value();
  const auto write_every_other_word = [&](uint64_t first) {
    TestLaunch launch(*session_, shared->host_pointer());
    Checker::Group& group = launch->Start(0);
    for (uint64_t word = first; word < 64 * uint64_t{20}; word += 64) {
      const Held passing = New(device_);
      launch->Write(group, launch.Words(10, Space::kBuffer, Action::kWrite, ~0U, word, 2), nullptr);
    }
    EXPECT_EQ(launch.Finish(), absl::OkStatus());
  };
  std::thread other(write_every_other_word, 1);
  write_every_other_word(0);
  other.join();
  EXPECT_TRUE(TerritoryOf(shared->address()).record->is_whole());
}

}  // namespace
}  // namespace davit::null::check
