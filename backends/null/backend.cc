#include "backends/null/backend.h"

#include <sys/utsname.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"
#include "backends/common/lowering.h"
#include "backends/null/checker/options.h"
#include "backends/null/device.h"
#include "backends/null/executor/step.h"
#include "backends/null/rounds.h"
#include "backends/null/stored.h"
#include "base/status.h"
#include "base/thread_pool.h"
#include "compiler/compile.h"
#include "compiler/matrix_shapes.h"
#include "compiler/program_limits.h"
#include "davit/abi_device.h"

namespace davit::null {
namespace {

// The limits are an H100's, so that a test without a GPU refuses what a GPU would.
DavitDeviceInfo DeviceNumbers(uint32_t threads) {
  const uint64_t memory_bytes = PhysicalMemoryBytes();
  return {.kind = DAVIT_DEVICE_CPU,
          .compute_units = threads,
          .memory_bytes = memory_bytes,
          .timestamp_period_ns = 1,
          .max_buffer_bytes = memory_bytes,
          .max_shared_bytes = 227 << 10,
          .max_grid = {kMaxGrid, kMaxGrid, kMaxGrid},
          .max_workgroup_size = {1024, 1024, 64},
          .max_workgroup_invocations = kMaxLanes,
          .max_parameter_bytes = compiler::kMaxParameterBytes,
          .max_bindings = compiler::kMaxBindings,
          .subgroup_size = kSubgroupSize,
          .min_binding_alignment = 1,
          .max_queue_priority = 5,
          .ptx_target = 90};
}

std::string Architecture() {
  utsname system = {};
  return uname(&system) == 0 ? system.machine : "unknown";
}

// Lets a host that spreads its work over several GPUs be tested without them.
absl::StatusOr<uint32_t> ConfiguredDeviceCount() {
  constexpr uint32_t kMaxDevices = 64;
  const char* text = std::getenv("DAVIT_NULL_DEVICES");
  if (text == nullptr || *text == '\0') return 1;
  uint32_t count = 0;
  if (absl::SimpleAtoi(text, &count) && count != 0 && count <= kMaxDevices) return count;
  return absl::InvalidArgumentError(absl::StrCat("DAVIT_NULL_DEVICES is \"", text,
                                                 "\"; set it to a number from 1 to ", kMaxDevices));
}

class Backend final : public backend::Backend {
 public:
  const char* name() const override { return "null"; }

  absl::StatusOr<uint32_t> CountDevices() override { return ConfiguredDeviceCount(); }

  absl::StatusOr<backend::DeviceDescription> Describe(uint32_t /*ordinal*/) override {
    DAVIT_ASSIGN_OR_RETURN(const uint32_t threads, ConfiguredThreadCount());
    backend::DeviceDescription description = {.name = "CPU",
                                              .architecture = Architecture(),
                                              .driver = "none",
                                              .capabilities = compiler::LanguageCapabilities(),
                                              .numbers = DeviceNumbers(threads)};
    description.matrix_shapes = compiler::MatrixShapes();
    description.capabilities.push_back(DAVIT_CAP_DISK_CACHE);
    description.capabilities.insert(
        description.capabilities.begin(),
        {DAVIT_CAP_SPIRV, DAVIT_CAP_PTX, DAVIT_CAP_DEFINED_RESULTS, DAVIT_CAP_UNCHECKED,
         DAVIT_CAP_FAST_MATH, DAVIT_CAP_DYNAMIC_SHARED, DAVIT_CAP_TIMESTAMPS, DAVIT_CAP_HOST_MEMORY,
         DAVIT_CAP_MANAGED_MEMORY, DAVIT_CAP_MEMORY_BUDGET, DAVIT_CAP_PEERS, DAVIT_CAP_INTEROP,
         DAVIT_CAP_COOPERATIVE, DAVIT_CAP_FIXPOINT, DAVIT_CAP_INDIRECT_DISPATCH, DAVIT_CAP_CHECK});
    return description;
  }

  absl::StatusOr<std::unique_ptr<backend::Device>> OpenDevice(uint32_t /*ordinal*/) override {
    DAVIT_ASSIGN_OR_RETURN(const uint32_t threads, ConfiguredThreadCount());
    return std::make_unique<Device>(threads);
  }

  absl::StatusOr<std::unique_ptr<backend::Device>> OpenCheckingDevice(
      uint32_t /*ordinal*/, const backend::CheckOptions& asked) override {
    DAVIT_ASSIGN_OR_RETURN(const check::Options options, check::Options::From(asked));
    return std::make_unique<Device>(options);
  }

  std::vector<absl::string_view> OfflineFormats() const override { return {"ir"}; }

  absl::StatusOr<std::string> CompileOffline(const backend::Program& program,
                                             absl::string_view /*architecture*/,
                                             absl::string_view /*format*/) override {
    return backend::LowerToText(program);
  }

  absl::Status Warm(const backend::Program& program, absl::string_view architecture) override {
    if (architecture.empty() || architecture == Architecture()) return WarmCache(program);
    return absl::InvalidArgumentError(
        absl::StrCat("null: runs on ", Architecture(), ", not \"", architecture,
                     "\". Leave the architecture out, or name the backend that it belongs to."));
  }
};

}  // namespace

absl::StatusOr<std::unique_ptr<backend::Backend>> OpenBackend(absl::string_view address) {
  if (!address.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("null: \"", address, "\" is not a device; use \"null\" or \"null:0\""));
  }
  return std::make_unique<Backend>();
}

}  // namespace davit::null
