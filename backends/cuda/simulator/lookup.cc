// The driver's functions that work before cuInit, and cuInit.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

#include "backends/cuda/simulator/functions.h"
#include "backends/cuda/simulator/machine.h"

namespace davit::cuda::simulator {
namespace {

struct Symbol {
  std::string_view name;
  int version;
  void* address;
};

struct ErrorText {
  CUresult error;
  const char* name;
  const char* text;
};

#define DAVIT_SIMULATOR_ERROR(name, text) \
  ErrorText { CUDA_ERROR_##name, "CUDA_ERROR_" #name, text }
constexpr std::array kErrorTexts = {
    ErrorText{CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    DAVIT_SIMULATOR_ERROR(ASSERT, "an assertion failed on the device"),
    DAVIT_SIMULATOR_ERROR(CONTEXT_IS_DESTROYED, "the context is destroyed"),
    DAVIT_SIMULATOR_ERROR(COOPERATIVE_LAUNCH_TOO_LARGE, "the cooperative grid is too large"),
    DAVIT_SIMULATOR_ERROR(DEINITIALIZED, "the driver is shutting down"),
    DAVIT_SIMULATOR_ERROR(ILLEGAL_ADDRESS, "an illegal address was accessed"),
    DAVIT_SIMULATOR_ERROR(INVALID_CONTEXT, "invalid context"),
    DAVIT_SIMULATOR_ERROR(INVALID_DEVICE, "invalid device"),
    DAVIT_SIMULATOR_ERROR(INVALID_HANDLE, "invalid handle"),
    DAVIT_SIMULATOR_ERROR(INVALID_IMAGE, "invalid image"),
    DAVIT_SIMULATOR_ERROR(INVALID_PTX, "the PTX did not compile"),
    DAVIT_SIMULATOR_ERROR(INVALID_VALUE, "invalid argument"),
    DAVIT_SIMULATOR_ERROR(LAUNCH_FAILED, "a launch failed"),
    DAVIT_SIMULATOR_ERROR(NOT_FOUND, "no such symbol"),
    DAVIT_SIMULATOR_ERROR(NOT_INITIALIZED, "the driver is not initialised"),
    DAVIT_SIMULATOR_ERROR(NOT_READY, "not ready"),
    DAVIT_SIMULATOR_ERROR(NOT_SUPPORTED, "not supported"),
    DAVIT_SIMULATOR_ERROR(NO_BINARY_FOR_GPU, "the image is for another GPU"),
    DAVIT_SIMULATOR_ERROR(NO_DEVICE, "there is no GPU"),
    DAVIT_SIMULATOR_ERROR(OUT_OF_MEMORY, "out of memory"),
    DAVIT_SIMULATOR_ERROR(PEER_ACCESS_ALREADY_ENABLED, "peer access is already on"),
    DAVIT_SIMULATOR_ERROR(PEER_ACCESS_UNSUPPORTED, "the devices have no peer access"),
    DAVIT_SIMULATOR_ERROR(STUB_LIBRARY, "the driver is a stub"),
    DAVIT_SIMULATOR_ERROR(UNKNOWN, "unknown error"),
    DAVIT_SIMULATOR_ERROR(UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
};
#undef DAVIT_SIMULATOR_ERROR

const ErrorText& TextOf(CUresult error) {
  const auto* found = std::ranges::find(kErrorTexts, error, &ErrorText::error);
  FailUnless(found != kErrorTexts.end(), CUDA_ERROR_INVALID_VALUE);
  return *found;
}

// The versions from which the real driver gives a function of another type.
bool IsSuperseded(std::string_view name, int version) {
  if (name == "cuGetProcAddress" || name == "cuGraphAddKernelNode" ||
      name == "cuGraphExecKernelNodeSetParams") {
    return version >= 12000;
  }
  if (name == "cuCtxSynchronize" || name == "cuCtxGetDevice") return version >= 13000;
  if (name == "cuStreamGetCtx") return version >= 12050;
  return name == "cuCtxCreate" && version >= 11040;
}

}  // namespace

CUresult GetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
#define DAVIT_SIMULATOR_SYMBOL(name, version, suffix) \
  Symbol{"cu" #name, version, reinterpret_cast<void*>(&(name))},
  static const auto symbols = std::to_array({DAVIT_SIMULATED_FUNCTIONS(DAVIT_SIMULATOR_SYMBOL)});
#undef DAVIT_SIMULATOR_SYMBOL
  return Call(__func__, Needs::kNothing, [&](Machine& machine) {
    Require(name != nullptr, "the name is null");
    Out(function) = nullptr;
    FailUnless(version <= machine.options.driver_version, CUDA_ERROR_INVALID_VALUE);
    Require(flags <= CU_GET_PROC_ADDRESS_LEGACY_STREAM && !IsSuperseded(name, version),
            "that form of the function is not simulated", CUDA_ERROR_NOT_SUPPORTED);
    const auto* found = std::ranges::find(symbols, std::string_view(name), &Symbol::name);
    if (found != symbols.end() && found->version <= version &&
        !machine.options.hidden.contains(name)) {
      *function = found->address;
    }
    // Drivers of CUDA 11 call a missing symbol an error.
    FailUnless(*function != nullptr || machine.options.driver_version >= 12000,
               CUDA_ERROR_NOT_FOUND);
  });
}

CUresult GetErrorName(CUresult error, const char** name) {
  return Call(__func__, Needs::kNothing, [&](Machine&) { Out(name) = TextOf(error).name; });
}

CUresult GetErrorString(CUresult error, const char** text) {
  return Call(__func__, Needs::kNothing, [&](Machine&) { Out(text) = TextOf(error).text; });
}

CUresult DriverGetVersion(int* version) {
  return Call(__func__, Needs::kNothing,
              [&](Machine& machine) { Out(version) = machine.options.driver_version; });
}

CUresult Init(unsigned flags) {
  return Call(__func__, Needs::kNothing, [&](Machine& machine) {
    Require(flags == 0, "the flags are not zero");
    FailUnless(!machine.shut_down, CUDA_ERROR_DEINITIALIZED);
    FailUnless(!machine.forked, CUDA_ERROR_NOT_INITIALIZED);
    if (!machine.initialized) std::atexit(ShutDown);
    machine.initialized = true;
  });
}

}  // namespace davit::cuda::simulator
