#include "backends/cuda/simulator/copies.h"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/memory.h"
#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

// Where the range's bytes are. Adds its allocation to the work, if it has one.
std::byte* Resolve(const Machine& machine, uint64_t address, uint64_t bytes, Work& work) {
  Require(bytes != 0, "the size is zero");
  std::shared_ptr<Allocation> allocation = AllocationAt(machine, address);
  if (allocation == nullptr) {
    Require(address != 0 && !IsDeviceAddress(address), "the address is in no allocation");
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }
  const uint64_t offset = address - allocation->address;
  Require(!allocation->freeing, "the memory was freed");
  Require(bytes <= allocation->size - offset, "the range ends beyond its allocation");
  return work.memory.emplace_back(std::move(allocation))->bytes.get() + offset;
}

CUresult Copy(Machine& machine, Transfer transfer, CUstream handle, bool waits = false) {
  const auto stream = FindOwnStream(machine, handle);
  if (transfer.bytes == 0) return CUDA_SUCCESS;
  Work work = CopyWork(machine, *stream->context, transfer);
  // The caller may use pageable memory again as soon as the call returns.
  const bool to_pageable = AllocationAt(machine, transfer.target) == nullptr;
  if (!to_pageable && AllocationAt(machine, transfer.source) == nullptr) {
    Work unused;
    const std::byte* const source = Resolve(machine, transfer.source, transfer.bytes, unused);
    work.action = [target = Resolve(machine, transfer.target, transfer.bytes, unused),
                   staged = std::vector(source, source + transfer.bytes)] {
      std::ranges::copy(staged, target);
    };
  }
  Enqueue(machine, *stream, std::move(work));
  return waits || to_pageable ? Await(machine, stream->End()) : CUDA_SUCCESS;
}

uint64_t OnDevice(const Machine& machine, uint64_t address, uint64_t bytes) {
  Require(bytes == 0 || AllocationAt(machine, address) != nullptr,
          "the address is in no allocation");
  return address;
}

void Memset(Machine& machine, uint64_t target, uint32_t value, uint32_t element_bytes,
            uint64_t count, CUstream handle) {
  const auto stream = FindOwnStream(machine, handle);
  if (count == 0) return;
  Enqueue(machine, *stream,
          MemsetWork(machine, *stream->context, target, value, element_bytes, count));
}

}  // namespace

Work CopyWork(const Machine& machine, const Context& context, const Transfer& transfer) {
  const uint64_t bytes = transfer.bytes;
  Work work;
  std::byte* const target = Resolve(machine, transfer.target, bytes, work);
  const std::byte* const source = Resolve(machine, transfer.source, bytes, work);
  const auto [low, high] = std::minmax(transfer.target, transfer.source);
  Require(high - low >= bytes, "the ranges overlap");
  for (const auto& allocation : work.memory) {
    Require(
        transfer.names_contexts || allocation->pool == nullptr || CanAccess(context, *allocation),
        "the device has no access to the pool");
  }
  work.action = [=] { std::memcpy(target, source, bytes); };
  return work;
}

Work MemsetWork(const Machine& machine, const Context& context, uint64_t target, uint32_t value,
                uint32_t element_bytes, uint64_t count) {
  Require(element_bytes == 1 || element_bytes == 2 || element_bytes == 4, "no such element size");
  Require(target % element_bytes == 0, "the address is misaligned");
  Require(count <= UINT64_MAX / element_bytes, "the size overflows");
  const uint64_t bytes = count * element_bytes;
  Work work;
  std::byte* const start = Resolve(machine, OnDevice(machine, target, bytes), bytes, work);
  Require(CanAccess(context, *work.memory[0]), "the memory is another device's");
  work.action = [=] {
    std::memcpy(start, &value, element_bytes);
    for (uint64_t done = element_bytes; done < bytes; done *= 2) {
      std::memcpy(start + done, start, std::min(done, bytes - done));
    }
  };
  return work;
}

CUresult MemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { return Copy(machine, {target, source, bytes}, stream); });
}

CUresult MemcpyPeerAsync(CUdeviceptr target, CUcontext target_context, CUdeviceptr source,
                         CUcontext source_context, size_t bytes, CUstream stream) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    for (const auto& [address, handle] :
         {std::pair(target, target_context), std::pair(source, source_context)}) {
      const auto context = machine.Find<Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
      FailUnless(context->fault == CUDA_SUCCESS, context->fault);
      const auto memory = AllocationAt(machine, OnDevice(machine, address, bytes));
      Require(memory == nullptr || memory->kind != Allocation::Kind::kDevice ||
                  memory->device == context->device,
              "the memory is not that context's");
    }
    return Copy(machine, {target, source, bytes, /*names_contexts=*/true}, stream);
  });
}

CUresult MemcpyHtoD(CUdeviceptr target, const void* source, size_t bytes) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    return Copy(machine, {OnDevice(machine, target, bytes), AddressOf(source), bytes}, nullptr,
                /*waits=*/true);
  });
}

CUresult MemcpyDtoH(void* target, CUdeviceptr source, size_t bytes) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    return Copy(machine, {AddressOf(target), OnDevice(machine, source, bytes), bytes}, nullptr,
                /*waits=*/true);
  });
}

CUresult MemcpyHtoDAsync(CUdeviceptr target, const void* source, size_t bytes, CUstream stream) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    return Copy(machine, {OnDevice(machine, target, bytes), AddressOf(source), bytes}, stream);
  });
}

CUresult MemcpyDtoHAsync(void* target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    return Copy(machine, {AddressOf(target), OnDevice(machine, source, bytes), bytes}, stream);
  });
}

CUresult MemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    return Copy(machine,
                {OnDevice(machine, target, bytes), OnDevice(machine, source, bytes), bytes},
                stream);
  });
}

CUresult MemsetD8Async(CUdeviceptr target, unsigned char value, size_t count, CUstream stream) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Memset(machine, target, value, 1, count, stream); });
}

CUresult MemsetD16Async(CUdeviceptr target, uint16_t value, size_t count, CUstream stream) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Memset(machine, target, value, 2, count, stream); });
}

CUresult MemsetD32Async(CUdeviceptr target, unsigned value, size_t count, CUstream stream) {
  return Call(__func__, Needs::kContext,
              [&](Machine& machine) { Memset(machine, target, value, 4, count, stream); });
}

}  // namespace davit::cuda::simulator
