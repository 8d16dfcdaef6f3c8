#include "backends/cuda/properties.h"

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/cuda/block_shape.h"
#include "backends/cuda/ptx/matrix.h"
#include "base/status.h"
#include "compiler/compile.h"
#include "compiler/matrix_shapes.h"
#include "compiler/program_limits.h"

namespace davit::cuda {
namespace {

// What GPUs have had since Volta. Asking the driver would take a context; it clamps a priority.
constexpr uint32_t kMaxStreamPriority = 5;
constexpr uint32_t kNvidiaPciVendor = 0x10de;

struct NamedAttribute {
  const char* name;
  CUdevice_attribute which;
};

constexpr std::array kNamedAttributes = std::to_array<NamedAttribute>({
    {"clock_khz", CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
    {"memory_clock_khz", CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
    {"memory_bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
    {"l2_cache_bytes", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    {"invocations_per_unit", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    {"registers_per_unit", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    {"shared_bytes_per_unit", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    {"copy_engines", CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT},
    {"integrated", CU_DEVICE_ATTRIBUTE_INTEGRATED},
    {"ecc", CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
    {"kernel_time_limit", CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT},
});

std::string UuidText(const CUuuid& uuid) {
  std::string text = absl::BytesToHexString({uuid.bytes, sizeof(uuid.bytes)});
  for (const size_t dash : {20, 16, 12, 8}) text.insert(dash, "-");
  return "GPU-" + text;
}

// These only describe the device, so one that the driver will not give is left out.
void ReadDescriptions(const Driver& driver, Properties& properties) {
  CUuuid uuid = {};
  if (driver.DeviceGetUuid(&uuid, properties.device) == CUDA_SUCCESS) {
    properties.uuid = UuidText(uuid);
  }
  std::array<char, 32> address = {};
  if (driver.DeviceGetPCIBusId(address.data(), address.size() - 1, properties.device) ==
      CUDA_SUCCESS) {
    properties.pci_address = absl::AsciiStrToLower(address.data());
  }
  properties.attributes.push_back({.name = "vendor_id", .value = kNvidiaPciVendor});
  for (const auto& [name, which] : kNamedAttributes) {
    int value = 0;
    if (driver.DeviceGetAttribute(&value, which, properties.device) != CUDA_SUCCESS) continue;
    properties.attributes.push_back({.name = name, .value = static_cast<uint64_t>(value)});
  }
}

bool HasMatrices(const Properties& properties) {
  return properties.architecture >= ptx::kFirstWithMatrices;
}

std::vector<const char*> CapabilitiesOf(const Driver& driver, const Properties& properties) {
  std::vector<const char*> names = {DAVIT_CAP_SPIRV,
                                    DAVIT_CAP_DEFINED_RESULTS,
                                    DAVIT_CAP_UNCHECKED,
                                    DAVIT_CAP_FAST_MATH,
                                    DAVIT_CAP_DYNAMIC_SHARED,
                                    DAVIT_CAP_TIMESTAMPS,
                                    DAVIT_CAP_HOST_MEMORY,
                                    DAVIT_CAP_MEMORY_BUDGET,
                                    DAVIT_CAP_PEERS,
                                    DAVIT_CAP_INTEROP,
                                    DAVIT_CAP_PTX,
                                    DAVIT_CAP_CUBIN};
  if (properties.has_managed_memory) names.push_back(DAVIT_CAP_MANAGED_MEMORY);
  if (properties.has_cooperative_launch) {
    names.insert(names.end(),
                 {DAVIT_CAP_COOPERATIVE, DAVIT_CAP_FIXPOINT, DAVIT_CAP_INDIRECT_DISPATCH});
  }
  if (driver.has_graphs) names.push_back(DAVIT_CAP_GRAPHS);
  for (const char* name : compiler::LanguageCapabilities()) {
    if (HasMatrices(properties) || absl::string_view(name) != DAVIT_CAP_COOPERATIVE_MATRIX) {
      names.push_back(name);
    }
  }
  return names;
}

}  // namespace

absl::StatusOr<Properties> ReadProperties(const Driver& driver, uint32_t ordinal) {
  Properties properties;
  absl::Status status;
  const auto check = [&](CUresult result) {
    status.Update(driver.ToStatus(result, absl::StrCat("query device ", ordinal)));
  };
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(driver.DeviceGetAttribute(&value, which, properties.device));
    return static_cast<uint32_t>(value);
  };

  check(driver.DeviceGet(&properties.device, static_cast<int>(ordinal)));
  DAVIT_RETURN_IF_ERROR(status);
  std::array<char, 256> name = {};
  check(driver.DeviceGetName(name.data(), name.size() - 1, properties.device));
  properties.name = name.data();
  size_t memory_bytes = 0;
  check(driver.DeviceTotalMem(&memory_bytes, properties.device));
  properties.memory_bytes = memory_bytes;
  properties.architecture = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  properties.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  properties.max_shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  properties.max_invocations = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  properties.max_workgroup_size = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                                   attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                                   attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  properties.max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                         attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                         attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  properties.has_pools =
      driver.has_pools && attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
  // Without concurrent access, the host faults on any managed page while any kernel runs.
  properties.has_managed_memory = attribute(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;
  properties.has_cooperative_launch = attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0;
  properties.has_priorities = attribute(CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED) != 0;
  const uint64_t resident_threads = uint64_t{properties.multiprocessors} *
                                    attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  DAVIT_RETURN_IF_ERROR(status);
  DAVIT_ASSIGN_OR_RETURN(properties.coarsen_from, CoarseningThreshold(resident_threads));
  ReadDescriptions(driver, properties);
  return properties;
}

backend::DeviceDescription DescribeDevice(const Driver& driver, const Properties& properties) {
  const auto& workgroup = properties.max_workgroup_size;
  return {
      .name = properties.name,
      .architecture = absl::StrCat("sm_", properties.architecture),
      .driver = absl::StrFormat("CUDA %d.%d", driver.version / 1000, driver.version % 1000 / 10),
      .uuid = properties.uuid,
      .pci_address = properties.pci_address,
      .attributes = properties.attributes,
      .capabilities = CapabilitiesOf(driver, properties),
      .matrix_shapes =
          HasMatrices(properties) ? compiler::MatrixShapes() : std::vector<DavitMatrixShape>(),
      .numbers = {.kind = DAVIT_DEVICE_GPU,
                  .compute_units = properties.multiprocessors,
                  .memory_bytes = properties.memory_bytes,
                  .timestamp_period_ns = 1.0,
                  .max_buffer_bytes = properties.memory_bytes,
                  .max_shared_bytes = properties.max_shared_bytes,
                  // Along y and z, a grid is launched in as many parts as it takes.
                  .max_grid = {properties.max_grid[0], INT32_MAX, INT32_MAX},
                  .max_workgroup_size = {workgroup[0], workgroup[1], workgroup[2]},
                  .max_workgroup_invocations = properties.max_invocations,
                  .max_parameter_bytes = compiler::kMaxParameterBytes,
                  .max_bindings = compiler::kMaxBindings,
                  .subgroup_size = 32,
                  .min_binding_alignment = 1,
                  .max_queue_priority = properties.has_priorities ? kMaxStreamPriority : 0,
                  .ptx_target = properties.architecture},
  };
}

}  // namespace davit::cuda
