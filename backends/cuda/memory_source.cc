#include "backends/cuda/memory_source.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/cuda/stream.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

absl::Status CheckAllocation(Context& context, CUresult result, uint64_t bytes,
                             absl::string_view kind) {
  if (result == CUDA_SUCCESS) return absl::OkStatus();
  return context.Check(result, absl::StrCat("allocate ", bytes, " bytes of ", kind, " memory"));
}

// Unlike MemFree, freeing to the driver's pool does not wait for the whole device.
class PoolSource final : public MemorySource {
 public:
  using Handle = Owned<CUmemoryPool, &Driver::MemPoolDestroy>;

  PoolSource(Handle pool, std::unique_ptr<Stream> stream)
      : context_(stream->context()), pool_(std::move(pool)), stream_(std::move(stream)) {}

  absl::StatusOr<uint64_t> Allocate(uint64_t bytes) override {
    CUdeviceptr address = 0;
    const CUresult result =
        context_.driver().MemAllocFromPoolAsync(&address, bytes, pool_.get(), stream_->handle());
    DAVIT_RETURN_IF_ERROR(CheckAllocation(context_, result, bytes, "device"));
    // Other streams may use it only once this one has got past it. Nothing else runs on this one.
    if (absl::Status status = stream_->Synchronize(); !status.ok()) {
      Free(address);
      return status;
    }
    return address;
  }

  void Free(uint64_t address) override {
    const CurrentContext current(context_);
    if (!current.entered()) return;
    context_.driver().MemFreeAsync(address, stream_->handle());
    // The pool gives memory above its threshold back to the system only at a synchronisation.
    context_.driver().StreamSynchronize(stream_->handle());
  }

  void Trim() override { context_.driver().MemPoolTrimTo(pool_.get(), 0); }

  absl::StatusOr<uint64_t> KeptBytes() override {
    DAVIT_ASSIGN_OR_RETURN(const uint64_t reserved, Ask(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT));
    DAVIT_ASSIGN_OR_RETURN(const uint64_t used, Ask(CU_MEMPOOL_ATTR_USED_MEM_CURRENT));
    return reserved - std::min(used, reserved);
  }

  void ShareWith(int device) override {
    CUmemAccessDesc access = {};
    access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    access.location.id = device;
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    context_.driver().MemPoolSetAccess(pool_.get(), &access, 1);
  }

 private:
  absl::StatusOr<uint64_t> Ask(CUmemPool_attribute attribute) {
    cuuint64_t value = 0;
    DAVIT_RETURN_IF_ERROR(
        context_.Check(context_.driver().MemPoolGetAttribute(pool_.get(), attribute, &value),
                       "query a memory pool"));
    return value;
  }

  Context& context_;
  Handle pool_;
  std::unique_ptr<Stream> stream_;
};

class PlainSource final : public MemorySource {
 public:
  PlainSource(Context& context, bool managed) : context_(context), managed_(managed) {}

  absl::StatusOr<uint64_t> Allocate(uint64_t bytes) override {
    CUdeviceptr address = 0;
    const Driver& driver = context_.driver();
    const CUresult result = managed_ ? driver.MemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
                                     : driver.MemAlloc(&address, bytes);
    DAVIT_RETURN_IF_ERROR(
        CheckAllocation(context_, result, bytes, managed_ ? "managed" : "device"));
    return address;
  }

  void Free(uint64_t address) override {
    const CurrentContext current(context_);
    if (current.entered()) context_.driver().MemFree(address);
  }

 private:
  Context& context_;
  const bool managed_;
};

class PinnedSource final : public MemorySource {
 public:
  explicit PinnedSource(Context& context) : context_(context) {}

  absl::StatusOr<uint64_t> Allocate(uint64_t bytes) override {
    void* pointer = nullptr;
    const CUresult result = context_.driver().MemHostAlloc(
        &pointer, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    DAVIT_RETURN_IF_ERROR(CheckAllocation(context_, result, bytes, "pinned host"));
    return reinterpret_cast<uint64_t>(pointer);
  }

  void Free(uint64_t address) override {
    const CurrentContext current(context_);
    if (current.entered()) context_.driver().MemFreeHost(HostPointer(address));
  }

 private:
  Context& context_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<MemorySource>> MakeDeviceSource(Context& context,
                                                               uint64_t kept_bytes) {
  if (!context.properties().has_pools)
    return std::make_unique<PlainSource>(context, /*managed=*/false);
  CUmemPoolProps description = {};
  description.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  description.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  description.location.id = context.properties().device;
  CUmemoryPool handle = nullptr;
  // A pool reserves much address space, which a process under `ulimit -v` may not have.
  if (context.driver().MemPoolCreate(&handle, &description) != CUDA_SUCCESS) {
    return std::make_unique<PlainSource>(context, /*managed=*/false);
  }
  PoolSource::Handle pool(handle, {&context});
  cuuint64_t threshold = kept_bytes;
  DAVIT_RETURN_IF_ERROR(context.Check(
      context.driver().MemPoolSetAttribute(handle, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold),
      "set up a memory pool"));
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Stream> stream, Stream::Create(context));
  return std::make_unique<PoolSource>(std::move(pool), std::move(stream));
}

std::unique_ptr<MemorySource> MakePinnedSource(Context& context) {
  return std::make_unique<PinnedSource>(context);
}

std::unique_ptr<MemorySource> MakeManagedSource(Context& context) {
  return std::make_unique<PlainSource>(context, /*managed=*/true);
}

}  // namespace davit::cuda
