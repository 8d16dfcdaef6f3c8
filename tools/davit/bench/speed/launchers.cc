#include "tools/davit/bench/speed/launchers.h"

#include <dlfcn.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/embedded.h"
#include "tools/davit/bench/raw_cuda.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

class ThroughDavit final : public Launcher {
 public:
  ThroughDavit(Pipeline pipeline, const KernelCase& problem)
      : pipeline_(std::move(pipeline)),
        launch_{.grid = {problem.grid[0], problem.grid[1], problem.grid[2]},
                .parameters = Parameters::from_bytes(problem.parameters)} {
    launch_.parameters.bytes.resize(pipeline_.plan().parameter_bytes);
  }

  void Launch(const Queue& /*queue*/, CommandList& pending, const Operands& operands) override {
    pending.dispatch(pipeline_, launch_, operands.ranges);
  }

 private:
  Pipeline pipeline_;
  LaunchPlan launch_;
};

class DeviceCopy final : public Launcher {
 public:
  void Launch(const Queue& /*queue*/, CommandList& pending, const Operands& operands) override {
    pending.copy(operands.ranges[0], operands.ranges[1]);
  }
};

// Launches on the queue's own stream, and so between the same timestamps as Davit's launches.
class OnStream : public Launcher {
 public:
  explicit OnStream(uint32_t ordinal) : device_(ordinal) {}

  void Launch(const Queue& queue, CommandList& pending, const Operands& operands) final {
    if (!pending.empty()) queue.submit(pending);
    pending.clear();
    const RawDevice::Scope scope(device_);
    LaunchOn(queue.stream(), operands.addresses);
  }

 protected:
  RawDevice& device() { return device_; }

 private:
  virtual void LaunchOn(RawCuda::Handle stream, std::vector<uint64_t> addresses) = 0;

  RawDevice device_;
};

class NvccTwin final : public OnStream {
 public:
  NvccTwin(uint32_t ordinal, const std::string& name, const KernelCase& problem)
      : OnStream(ordinal), problem_(&problem), scalars_(problem.parameters) {
    const RawDevice::Scope scope(device());
    const bool has_code = device().HasCodeIn("twins.fatbin");
    function_ = device().LoadKernel(has_code ? "twins.fatbin" : "twins.ptx", name);
  }

 private:
  void LaunchOn(RawCuda::Handle stream, std::vector<uint64_t> addresses) override {
    std::vector<void*> arguments;
    arguments.reserve(addresses.size() + scalars_.size());
    for (uint64_t& address : addresses) arguments.push_back(&address);
    for (uint32_t& scalar : scalars_) arguments.push_back(&scalar);
    const auto& grid = problem_->grid;
    const auto& block = problem_->workgroup_size;
    device().launch(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2], 0, stream,
                    arguments.data(), nullptr);
  }

  const KernelCase* problem_;
  Workload::Words scalars_;
  RawCuda::Handle function_ = nullptr;
};

void* OpenCublas() {
  for (const char* file : {"libcublas.so.13", "libcublas.so.12", "libcublas.so",
                           "/usr/local/cuda/lib64/libcublas.so"}) {
    if (void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw Error(Code::kUnimplemented, "libcublas.so was not found");
}

template <typename... Arguments>
void CallCublas(const char* name, Arguments... arguments) {
  static void* const kLibrary = OpenCublas();
  const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(kLibrary, name));
  if (function == nullptr) throw Failure(absl::StrCat("libcublas.so lacks ", name));
  if (const int status = function(arguments...); status != 0) {
    throw Failure(absl::StrCat(name, " failed with status ", status));
  }
}

class CublasProduct final : public OnStream {
 public:
  CublasProduct(uint32_t ordinal, const KernelCase& problem)
      : OnStream(ordinal), problem_(&problem) {
    const RawDevice::Scope scope(device());
    CallCublas("cublasCreate_v2", &handle_);
    device().Own({handle_, [](void* handle) {
                    try {
                      CallCublas("cublasDestroy_v2", handle);
                    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): the device is lost.
                    }
                  }});
  }

 private:
  // From library_types.h and cublas_api.h.
  static constexpr int kF32 = 0;
  static constexpr int kF16 = 2;
  static constexpr int kNotTransposed = 0;
  static constexpr int kSumsInF32 = 68;
  static constexpr int kDefaultAlgorithm = -1;

  // cuBLAS reads by columns, so it is asked for the transpose of C, which is B's times A's.
  void LaunchOn(RawCuda::Handle stream, std::vector<uint64_t> addresses) override {
    const auto m = static_cast<int>(problem_->parameters[0]);
    const auto n = static_cast<int>(problem_->parameters[1]);
    const auto k = static_cast<int>(problem_->parameters[2]);
    const bool gives_f32 = problem_->buffers[2].words == static_cast<size_t>(m) * n;
    const float one = 1;
    const float zero = 0;
    if (std::exchange(stream_, stream) != stream) CallCublas("cublasSetStream_v2", handle_, stream);
    CallCublas("cublasGemmEx", handle_, kNotTransposed, kNotTransposed, n, m, k, &one, addresses[1],
               kF16, n, addresses[0], kF16, k, &zero, addresses[2], gives_f32 ? kF32 : kF16, n,
               kSumsInF32, kDefaultAlgorithm);
  }

  const KernelCase* problem_;
  void* handle_ = nullptr;
  RawCuda::Handle stream_ = nullptr;
};

}  // namespace

void RequireCapability(const Device& device, const BenchKernel& kernel) {
  if (kernel.capability != nullptr && !device.has(kernel.capability)) {
    throw Error(Code::kUnimplemented, absl::StrCat("the device lacks \"", kernel.capability, "\""));
  }
}

Program ShaderOf(const BenchKernel& kernel) {
  const std::string file = absl::StrCat(kernel.name, ".comp");
  return Program::from_source(EmbeddedFile(file), file);
}

Program ShaderFor(const Device& device, const BenchKernel& kernel) {
  RequireCapability(device, kernel);
  return ShaderOf(kernel);
}

Pipeline CompileShader(const Device& device, const Program& shader,
                       const PipelineOptions& options) {
  try {
    return device.create_pipeline(shader, options);
  } catch (const Error& error) {
    if (error.code() != Code::kResourceExhausted || device.backend().info().name != "vulkan") throw;
    throw Error(Code::kUnimplemented, error.what());
  }
}

std::unique_ptr<Launcher> PipelineLauncher(Pipeline pipeline, const KernelCase& problem) {
  return std::make_unique<ThroughDavit>(std::move(pipeline), problem);
}

std::unique_ptr<Launcher> CopyLauncher() { return std::make_unique<DeviceCopy>(); }

std::unique_ptr<Launcher> TwinLauncher(uint32_t ordinal, const std::string& name,
                                       const KernelCase& problem) {
  if (EmbeddedFile("twins.ptx").empty()) {
    throw Error(Code::kUnimplemented, "this davit was built without nvcc");
  }
  return std::make_unique<NvccTwin>(ordinal, name, problem);
}

std::unique_ptr<Launcher> CublasLauncher(uint32_t ordinal, const KernelCase& problem) {
  return std::make_unique<CublasProduct>(ordinal, problem);
}

}  // namespace davit::cli
