#include "tools/davit/bench/memory.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>
#include <span>
#include <string>

#include "davit/davit.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/raw_cuda.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {
namespace {

// `Side` has one buffer of the workload's size: see the three below.
template <typename Side>
class MemoryContender : public Contender {
 public:
  template <typename... Arguments>
  MemoryContender(const char* name, const Workload& workload, MemoryTask task,
                  const Arguments&... arguments)
      : Contender(name),
        task_(task),
        input_(workload.inputs[0]),
        output_(workload.BlankOutput()),
        side_(arguments..., input_.size_bytes()) {
    if (task == MemoryTask::kAllocate) return;
    [[maybe_unused]] const auto scope = side_.Enter();
    side_.Allocate();
    side_.Upload(task == MemoryTask::kUpload ? std::span<const uint32_t>(output_) : input_);
  }

  void Run(uint32_t repeats) override {
    [[maybe_unused]] const auto scope = side_.Enter();
    for (uint32_t i = 0; i < repeats; ++i) {
      if (task_ == MemoryTask::kUpload) side_.Upload(input_);
      if (task_ == MemoryTask::kDownload) side_.Download(output_);
      if (task_ == MemoryTask::kAllocate) side_.AllocateAndFree();
    }
  }

  Workload::Words ReadOutput() override {
    [[maybe_unused]] const auto scope = side_.Enter();
    if (task_ == MemoryTask::kAllocate) {
      side_.Allocate();
      side_.Upload(input_);
    }
    if (task_ != MemoryTask::kDownload) side_.Download(output_);
    return output_;
  }

 private:
  MemoryTask task_;
  std::span<const uint32_t> input_;
  Workload::Words output_;
  Side side_;
};

class DavitSide {
 public:
  DavitSide(const Device& device, size_t bytes)
      : device_(&device),
        bytes_(bytes),
        queue_(device.create_queue()),
        buffer_(device.create_buffer(0)) {}

  static bool Enter() { return true; }
  void Allocate() { buffer_ = device_->create_buffer(bytes_); }
  void AllocateAndFree() const { device_->create_buffer(bytes_); }
  void Upload(std::span<const uint32_t> words) const { queue_.write(buffer_, words); }
  void Download(std::span<uint32_t> words) const { queue_.read(buffer_, words); }

 private:
  const Device* device_;
  size_t bytes_;
  Queue queue_;
  Buffer buffer_;
};

class RawSide {
 public:
  RawSide(uint32_t ordinal, size_t bytes) : device_(ordinal), bytes_(bytes) {}

  RawDevice::Scope Enter() const { return RawDevice::Scope(device_); }
  void Allocate() {
    device_.allocate(&buffer_, bytes_);
    device_.Own(device_.free.Later(buffer_));
  }
  void AllocateAndFree() const {
    RawCuda::Address buffer = 0;
    device_.allocate(&buffer, bytes_);
    device_.free(buffer);
  }
  void Upload(std::span<const uint32_t> words) const {
    device_.copy_to_device(buffer_, words.data(), bytes_);
    device_.synchronize(nullptr);  // The copy may return while its last part is still on the way.
  }
  void Download(std::span<uint32_t> words) const {
    device_.copy_to_host(words.data(), buffer_, bytes_);
  }

 private:
  RawDevice device_;
  size_t bytes_;
  RawCuda::Address buffer_ = 0;
};

class HostSide {
 public:
  explicit HostSide(size_t bytes) : bytes_(bytes) {}

  static bool Enter() { return true; }
  void Allocate() { buffer_.resize(bytes_); }
  void AllocateAndFree() const {
    void* volatile memory = ::operator new(bytes_);  // Or the compiler would drop both calls.
    ::operator delete(memory);
  }
  void Upload(std::span<const uint32_t> words) {
    std::memcpy(buffer_.data(), words.data(), bytes_);
  }
  void Download(std::span<uint32_t> words) const {
    std::memcpy(words.data(), buffer_.data(), bytes_);
  }

 private:
  size_t bytes_;
  std::string buffer_;
};

}  // namespace

std::unique_ptr<Contender> DavitMemoryContender(const Device& device, const Workload& workload,
                                                MemoryTask task) {
  return std::make_unique<MemoryContender<DavitSide>>("Davit", workload, task, device);
}

std::unique_ptr<Contender> RawMemoryContender(uint32_t ordinal, const Workload& workload,
                                              MemoryTask task) {
  const char* name = task == MemoryTask::kAllocate ? "cuMemAlloc and cuMemFree" : "cuMemcpy";
  return std::make_unique<MemoryContender<RawSide>>(name, workload, task, ordinal);
}

std::unique_ptr<Contender> HostMemoryContender(const Workload& workload, MemoryTask task) {
  const char* name = task == MemoryTask::kAllocate ? "new and delete" : "memcpy";
  return std::make_unique<MemoryContender<HostSide>>(name, workload, task);
}

}  // namespace davit::cli
