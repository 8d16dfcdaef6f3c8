#include "backends/cuda/simulator/kernels.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "backends/cuda/simulator/device_limits.h"
#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/memory.h"
#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

constexpr size_t kLaunchesKept = 1024;

uint64_t Volume(const std::array<uint32_t, 3>& extents) {
  return uint64_t{extents[0]} * extents[1] * extents[2];
}

uint64_t MaxThreads(const Entry& entry) {
  return std::min<uint64_t>(entry.max_threads, kMaxBlockThreads);
}

// On one multiprocessor. Registers are never the limit.
uint64_t ResidentBlocks(const Function& function, uint64_t threads, uint64_t dynamic_bytes) {
  if (threads > MaxThreads(function.entry) || dynamic_bytes > function.max_dynamic_shared_bytes) {
    return 0;
  }
  const uint64_t warps = (threads + kWarpThreads - 1) / kWarpThreads;
  const uint64_t shared = function.entry.static_shared_bytes + dynamic_bytes + kReservedSharedBytes;
  return std::min<uint64_t>({kMultiprocessorBlocks, kMultiprocessorThreads / kWarpThreads / warps,
                             kMultiprocessorSharedBytes / shared});
}

void CheckShape(const Function& function, const Launch& launch) {
  for (size_t axis = 0; axis < 3; ++axis) {
    Require(launch.grid[axis] >= 1 && launch.grid[axis] <= kMaxGrid[axis],
            "the grid is empty or too large");
    Require(launch.block[axis] >= 1 && launch.block[axis] <= kMaxBlock[axis],
            "the block is empty or too large");
  }
  Require(Volume(launch.block) <= MaxThreads(function.entry), "the block has too many threads");
  Require(function.entry.required_block.value_or(launch.block) == launch.block,
          "the block differs from .reqntid");
  Require(launch.dynamic_shared_bytes <= function.max_dynamic_shared_bytes,
          "the function has not opted in to that much shared memory");
}

std::vector<std::byte> CaptureArguments(const Entry& entry, void** each, void** extra) {
  Require(each == nullptr || extra == nullptr, "the arguments are given in both ways");
  std::vector<std::byte> arguments(entry.parameter_bytes);
  if (arguments.empty()) return arguments;
  if (each != nullptr) {
    for (const Entry::Parameter& parameter : entry.parameters) {
      Require(*each != nullptr, "an argument is null");
      std::memcpy(arguments.data() + parameter.offset, *each++, parameter.bytes);
    }
    return arguments;
  }
  const void* block = nullptr;
  size_t size = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) block = extra[1];
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<size_t*>(extra[1]);
  }
  Require(block != nullptr && size == arguments.size(), "the arguments do not fit the parameters");
  std::memcpy(arguments.data(), block, size);
  return arguments;
}

// Takes each aligned word among the arguments that points into an allocation for a use of it.
void FindAddresses(const Machine& machine, Launch& launch, Work& work) {
  uint64_t word = 0;
  for (size_t at = 0; at + sizeof(word) <= launch.arguments.size(); at += sizeof(word)) {
    std::memcpy(&word, launch.arguments.data() + at, sizeof(word));
    std::shared_ptr<Allocation> allocation = AllocationAt(machine, word);
    Require(allocation != nullptr ? !allocation->freeing : !WasFreed(machine, word),
            "an argument points to freed memory");
    if (allocation == nullptr) continue;
    Require(CanAccess(*work.function->context, *allocation),
            "an argument points to another device's memory, without peer access");
    launch.addresses.push_back(word);
    work.memory.push_back(std::move(allocation));
  }
}

void LaunchOn(Machine& machine, CUstream handle, const CUDA_KERNEL_NODE_PARAMS_v1& parameters,
              bool cooperative, bool early = false) {
  const auto stream = FindOwnStream(machine, handle);
  Work work = KernelWork(machine, parameters, cooperative);
  if (early) StartEarly(machine, work);
  Require(work.function->context == stream->context, "the function belongs to another context",
          CUDA_ERROR_INVALID_HANDLE);
  if (work.launch) RecordLaunch(machine, *work.launch, *stream);
  Enqueue(machine, *stream, std::move(work));
}

}  // namespace

Work KernelWork(Machine& machine, const CUDA_KERNEL_NODE_PARAMS_v1& parameters, bool cooperative) {
  Work work = {.function = machine.Find<Function>(parameters.func)};
  const Function& function = *work.function;
  Launch launch = {
      .kernel = function.entry.name,
      .ptx = function.module->ptx,
      .device = function.context->device,
      .grid = {parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ},
      .block = {parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ},
      .dynamic_shared_bytes = parameters.sharedMemBytes,
      .cooperative = cooperative,
      .arguments = CaptureArguments(function.entry, parameters.kernelParams, parameters.extra)};
  CheckShape(function, launch);
  if (cooperative) CheckCooperative(machine, function, launch);
  FindAddresses(machine, launch, work);
  work.launch = std::move(launch);
  return work;
}

void StartEarly(const Machine& machine, Work& work) {
  if (!work.launch) throw Refusal{CUDA_ERROR_INVALID_VALUE, "the work is no kernel"};
  Require(machine.options.architecture >= 90, "the GPU starts no kernel early");
  Require(work.launch->ptx->find("griddepcontrol.wait") != std::string::npos,
          "the kernel starts early and never waits");
  work.launch->starts_early = true;
}

void CheckCooperative(const Machine& machine, const Function& function, const Launch& launch) {
  const uint64_t each = ResidentBlocks(function, Volume(launch.block), launch.dynamic_shared_bytes);
  Require(Volume(launch.grid) <= each * machine.options.multiprocessors,
          "the blocks cannot all be resident", CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

void RecordLaunch(Machine& machine, Launch launch, const Stream& stream) {
  launch.stream = stream.As<CUstream>();
  if (machine.launches.size() == kLaunchesKept) machine.launches.pop_front();
  machine.launches.push_back(std::move(launch));
}

CUresult RunKernel(const Machine& machine, const Function& function, const Launch& launch) {
  const AddressSpace memory = {[&](uint64_t address) -> Mapping {
    const std::shared_ptr<Allocation> allocation = AllocationAt(machine, address);
    if (allocation == nullptr || !CanAccess(*function.context, *allocation)) return {address, {}};
    return {allocation->address, {allocation->bytes.get(), allocation->size}};
  }};
  if (machine.executor) return machine.executor(launch, memory);
  const Module& module = *function.module;
  if (module.ended) return CUDA_ERROR_LAUNCH_FAILED;
  return module.program->Run(launch, module.data == nullptr ? 0 : module.data->address, memory);
}

CUresult LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      CUstream stream, void** arguments, void** extra) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    LaunchOn(machine, stream,
             {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, arguments,
              extra},
             /*cooperative=*/false);
  });
}

CUresult LaunchKernelEx(const CUlaunchConfig* configuration, CUfunction function, void** arguments,
                        void** extra) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const CUlaunchConfig& launch = Out(configuration);
    bool early = false;
    for (const CUlaunchAttribute& attribute : std::span(launch.attrs, launch.numAttrs)) {
      Require(attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
              "the attribute is not simulated");
      early = attribute.value.programmaticStreamSerializationAllowed != 0;
    }
    LaunchOn(machine, launch.hStream,
             {function, launch.gridDimX, launch.gridDimY, launch.gridDimZ, launch.blockDimX,
              launch.blockDimY, launch.blockDimZ, launch.sharedMemBytes, arguments, extra},
             /*cooperative=*/false, early);
  });
}

CUresult LaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, CUstream stream,
                                 void** arguments) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    LaunchOn(machine, stream,
             {function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, arguments,
              nullptr},
             /*cooperative=*/true);
  });
}

CUresult OccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                   size_t shared_bytes) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Require(threads > 0, "the block is empty");
    Out(blocks) =
        static_cast<int>(ResidentBlocks(*machine.Find<Function>(function), threads, shared_bytes));
  });
}

CUresult FuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction handle) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto function = machine.Find<Function>(handle);
    const std::map<CUfunction_attribute, uint64_t> values = {
        {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MaxThreads(function->entry)},
        {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function->entry.static_shared_bytes},
        {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function->max_dynamic_shared_bytes},
        {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function->local_bytes},
        {CU_FUNC_ATTRIBUTE_NUM_REGS, 32}};
    Require(values.contains(attribute), "the attribute is not simulated");
    Out(value) = static_cast<int>(values.at(attribute));
  });
}

CUresult FuncGetParamInfo(CUfunction handle, size_t index, size_t* offset, size_t* bytes) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto function = machine.Find<Function>(handle);
    Require(index < function->entry.parameters.size(), "the kernel has no such parameter");
    Out(offset) = function->entry.parameters[index].offset;
    if (bytes != nullptr) *bytes = function->entry.parameters[index].bytes;
  });
}

CUresult FuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto function = machine.Find<Function>(handle);
    Require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            "the attribute is not simulated");
    Require(value >= 0 && value + function->entry.static_shared_bytes <= kOptInSharedBytes,
            "the device has less shared memory");
    function->max_dynamic_shared_bytes = value;
  });
}

}  // namespace davit::cuda::simulator
