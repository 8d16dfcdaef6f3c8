#include "backends/cuda/lane.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "backends/cuda/launch.h"
#include "backends/cuda/memory.h"
#include "base/checked.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

using backend::HostBinding;

// Past this, a batch waits for its earlier items and reuses their memory.
constexpr uint64_t kMaxScratchBytes = 64 << 20;
// Past this, a batch's results wait in pageable memory.
constexpr uint64_t kMaxPinnedResultBytes = 256 << 20;

uint64_t InvocationsOf(const DavitLaunchPlan& launch) {
  uint64_t invocations = 1;
  for (const uint64_t extent : launch.grid) invocations = SaturatingMultiply(invocations, extent);
  for (const uint64_t extent : launch.workgroup_size) {
    invocations = SaturatingMultiply(invocations, extent);
  }
  return invocations;
}

}  // namespace

bool UseInPlace(const ir::ObjectUse& use, uint64_t bytes, uint64_t invocations) {
  constexpr uint64_t kLargest = 256 << 10;
  // More invocations than bytes means a table that is read over and over; a few do no harm.
  constexpr uint64_t kFewInvocations = 4096;
  return !use.atomic && !use.in_loop && bytes <= kLargest &&
         invocations <= std::max(bytes, kFewInvocations);
}

Lane::Lane(std::unique_ptr<Stream> stream, BlockPool& device, BlockPool& pinned, Counters& counters)
    : stream_(std::move(stream)),
      counters_(counters),
      device_(device),
      staging_(pinned),
      results_(pinned) {}

absl::Status Lane::Run(absl::Span<const backend::HostDispatch> batch,
                       absl::FunctionRef<absl::Status()> deliver) {
  const absl::Cleanup release = [this] {
    if (busy_) Settle().IgnoreError();
    results_.Clear();
    large_results_.clear();
  };
  for (const backend::HostDispatch& dispatch : batch) {
    if (device_.held_bytes() + staging_.held_bytes() > kMaxScratchBytes) {
      DAVIT_RETURN_IF_ERROR(Settle());
    }
    DAVIT_RETURN_IF_ERROR(Start(dispatch));
  }
  DAVIT_RETURN_IF_ERROR(Settle());
  return deliver();
}

absl::Status Lane::Start(const backend::HostDispatch& dispatch) {
  busy_ = true;
  const Executable& executable = ExecutableOf(*dispatch.pipeline);
  const uint64_t invocations = InvocationsOf(dispatch.launch);
  ranges_.clear();
  for (HostBinding& binding : dispatch.bindings) {
    const ir::ObjectUse& use = executable.UseOf(ranges_.size());
    CUdeviceptr address = 0;
    if (binding.kind == HostBinding::Kind::kPersistent) {
      address = AddressOf(binding.persistent);
    } else if (binding.size != 0 && (use.accessed() || binding.has_result())) {
      const bool in_place = UseInPlace(use, binding.size, invocations) &&
                            results_.held_bytes() < kMaxPinnedResultBytes;
      DAVIT_ASSIGN_OR_RETURN(address, in_place ? PlaceOnHost(binding) : PlaceOnDevice(binding));
    }
    ranges_.push_back({.address = address, .size = binding.size});
  }

  const KernelLaunch launch = {
      .pipeline = *dispatch.pipeline, .plan = dispatch.launch, .bindings = ranges_};
  DAVIT_ASSIGN_OR_RETURN(const Variant* variant, launch.Prepare());
  DAVIT_RETURN_IF_ERROR(launch.Enqueue(*variant, *stream_));

  for (size_t slot = 0; slot < ranges_.size(); ++slot) {
    HostBinding& binding = dispatch.bindings[slot];
    if (binding.has_result() && binding.result == nullptr && binding.size != 0) {
      DAVIT_RETURN_IF_ERROR(Fetch(binding, ranges_[slot].address));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<CUdeviceptr> Lane::PlaceOnHost(HostBinding& binding) {
  counters_.mapped_bindings.Add();
  Arena& arena = binding.has_result() ? results_ : staging_;
  DAVIT_ASSIGN_OR_RETURN(const uint64_t address, arena.Allocate(binding.size));
  if (binding.has_input()) {
    std::memcpy(HostPointer(address), binding.input, binding.size);
  } else {
    std::memset(HostPointer(address), 0, binding.size);
  }
  if (binding.has_result()) binding.result = HostPointer(address);
  return address;
}

absl::StatusOr<CUdeviceptr> Lane::PlaceOnDevice(const HostBinding& binding) {
  counters_.staged_bindings.Add();
  DAVIT_ASSIGN_OR_RETURN(const uint64_t address, device_.Allocate(binding.size));
  DAVIT_RETURN_IF_ERROR(binding.has_input()
                            ? Upload(*stream_, staging_, address, binding.input, binding.size)
                            : stream_->Fill(address, binding.size, 0, 1));
  return address;
}

absl::Status Lane::Fetch(HostBinding& binding, CUdeviceptr address) {
  if (results_.held_bytes() + binding.size <= kMaxPinnedResultBytes) {
    const absl::StatusOr<uint64_t> pinned = results_.Allocate(binding.size);
    if (pinned.ok()) {
      binding.result = HostPointer(*pinned);
      return stream_->Copy(*pinned, address, binding.size);
    }
    if (!absl::IsResourceExhausted(pinned.status())) return pinned.status();
  }
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would first write zeros over all of it.
  large_results_.push_back(std::make_unique_for_overwrite<std::byte[]>(binding.size));
  binding.result = large_results_.back().get();
  return Download(*stream_, staging_, large_results_.back().get(), address, binding.size);
}

absl::Status Lane::Settle() {
  absl::Status status = stream_->Synchronize();
  stream_->log().EndBefore(stream_->log().position());
  busy_ = false;
  device_.Clear();
  staging_.Clear();
  return status;
}

}  // namespace davit::cuda
