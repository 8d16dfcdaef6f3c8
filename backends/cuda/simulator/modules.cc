// The driver's functions for modules and the linker. A binary of the simulator is a line that names
// its architecture, and then the PTX. It cannot read real ones.

#include <algorithm>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

#include "backends/cuda/simulator/device_limits.h"
#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/machine.h"
#include "backends/cuda/simulator/ptx_header.h"

namespace davit::cuda::simulator {
namespace {

constexpr std::string_view kElfMagic = "\177ELF";

struct JitOptions {
  char* error_log = nullptr;
  size_t error_log_bytes = 0;
  int architecture = 0;
};

struct Link : Object {
  static constexpr const char* kName = "link state";

  JitOptions options;
  std::string ptx;
  std::string binary;
};

std::string BinaryPrefix(int architecture) {
  return std::string(kElfMagic) + " simulated sm_" + std::to_string(architecture) + "\n";
}

JitOptions ReadJitOptions(const Machine& machine, unsigned count, const CUjit_option* options,
                          void** values) {
  Require(count == 0 || (options != nullptr && values != nullptr), "the options are null");
  JitOptions result = {.architecture = machine.options.architecture};
  for (unsigned index = 0; index < count; ++index) {
    const auto number = static_cast<unsigned>(reinterpret_cast<uintptr_t>(values[index]));
    if (options[index] == CU_JIT_ERROR_LOG_BUFFER) {
      result.error_log = static_cast<char*>(values[index]);
    } else if (options[index] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      result.error_log_bytes = number;
    } else if (options[index] == CU_JIT_TARGET) {
      result.architecture = static_cast<int>(number);
    }
  }
  return result;
}

// PTX 7.x came with CUDA 11.x, 8.x with 12.x and 9.x with 13.x. CUDA 12.6 brought none.
int NewestPtx(int driver_version) {
  const int major = driver_version / 1000;
  const int minor = std::min(driver_version % 1000 / 10, 9);
  return (major - 4) * 10 + (major == 12 && minor >= 6 ? minor - 1 : minor);
}

PtxHeader Compile(const Machine& machine, std::string_view ptx, const JitOptions& options) {
  const auto check = [&](bool condition, const char* problem, CUresult error) {
    if (!condition && options.error_log != nullptr) {
      std::snprintf(options.error_log, options.error_log_bytes, "error: %s", problem);
    }
    FailUnless(condition, error);
  };
  PtxHeader header = ReadPtxHeader(ptx);
  check(header.version != 0 && header.target != 0, "the text is not PTX", CUDA_ERROR_INVALID_IMAGE);
  check(header.version <= NewestPtx(machine.options.driver_version), "the .version is too new",
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  check(header.target <= options.architecture, "the .target is above the GPU's",
        CUDA_ERROR_INVALID_PTX);
  for (const Entry& entry : header.entries) {
    check(entry.parameter_bytes <= (header.version >= 81 ? 32764U : 4096U),
          "an entry has too many bytes of parameters", CUDA_ERROR_INVALID_PTX);
    check(entry.static_shared_bytes <= kDefaultSharedBytes,
          "an entry has too much static shared memory", CUDA_ERROR_INVALID_PTX);
  }
  return header;
}

CUmodule LoadModule(Machine& machine, const void* image, const JitOptions& options) {
  Require(image != nullptr, "the image is null");
  std::string_view ptx = static_cast<const char*>(image);
  if (ptx.starts_with(kElfMagic)) {
    const std::string prefix = BinaryPrefix(machine.options.architecture);
    FailUnless(ptx.starts_with(prefix), CUDA_ERROR_NO_BINARY_FOR_GPU);
    ptx.remove_prefix(prefix.size());
  }
  PtxHeader header = Compile(machine, ptx, options);
  const auto module = machine.Add<Module>(&machine.Current());
  module->ptx = std::make_shared<const std::string>(ptx);
  for (Entry& entry : header.entries) {
    const auto function = machine.Add<Function>(module->context, /*kind=*/nullptr);
    module->functions[entry.name] = function->handle;
    function->module = module;
    function->max_dynamic_shared_bytes = kDefaultSharedBytes - entry.static_shared_bytes;
    function->entry = std::move(entry);
  }
  return module->As<CUmodule>();
}

}  // namespace

CUresult ModuleLoadData(CUmodule* module, const void* image) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Out(module) = LoadModule(machine, image, ReadJitOptions(machine, 0, nullptr, nullptr));
  });
}

CUresult ModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                          CUjit_option* options, void** values) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    Out(module) = LoadModule(machine, image, ReadJitOptions(machine, count, options, values));
  });
}

CUresult ModuleUnload(CUmodule handle) {
  return Call(__func__, Needs::kContextToFinish, [&](Machine& machine) {
    const auto module = machine.Find<Module>(handle);
    Require(module->context == &machine.Current(), "the module belongs to another context",
            CUDA_ERROR_INVALID_HANDLE);
    if (module->pending_uses != 0) machine.Violate("pending work uses the module");
    for (const auto& [name, function] : module->functions) machine.Remove(function);
    machine.Remove(module->handle);
  });
}

CUresult ModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto module = machine.Find<Module>(handle);
    const auto found = module->functions.find(&Out(name));
    FailUnless(found != module->functions.end(), CUDA_ERROR_NOT_FOUND);
    Out(function) = machine.objects.at(found->second)->As<CUfunction>();
  });
}

CUresult LinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const JitOptions read = ReadJitOptions(machine, count, options, values);
    const auto link = machine.Add<Link>(nullptr);
    link->options = read;
    Out(state) = link->As<CUlinkState>();
  });
}

CUresult LinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t size,
                     const char* /*name*/, unsigned /*count*/, CUjit_option* /*options*/,
                     void** /*values*/) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto link = machine.Find<Link>(state);
    Require(type == CU_JIT_INPUT_PTX, "only PTX is simulated", CUDA_ERROR_NOT_SUPPORTED);
    Require(link->binary.empty(), "the link is complete");
    Require(data != nullptr && size != 0, "the input is empty");
    const char* const text = static_cast<const char*>(data);
    Require(text[size - 1] == '\0' || text[size] == '\0', "the PTX does not end in a null");
    Compile(machine, text, link->options);
    link->ptx += text;
  });
}

CUresult LinkComplete(CUlinkState state, void** binary, size_t* size) {
  return Call(__func__, Needs::kContext, [&](Machine& machine) {
    const auto link = machine.Find<Link>(state);
    link->binary = BinaryPrefix(link->options.architecture) + link->ptx + '\0';
    Out(binary) = link->binary.data();
    if (size != nullptr) *size = link->binary.size();
  });
}

CUresult LinkDestroy(CUlinkState state) {
  return Call(__func__, Needs::kInitToFinish,
              [&](Machine& machine) { machine.Remove(machine.Find<Link>(state)->handle); });
}

}  // namespace davit::cuda::simulator
