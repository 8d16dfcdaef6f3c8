#include "backends/cuda/properties.h"

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "compiler/compile.h"
#include "compiler/program_limits.h"

namespace davit::cuda {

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
  DAVIT_RETURN_IF_ERROR(status);
  return properties;
}

backend::DeviceDescription DescribeDevice(const Driver& driver, const Properties& properties) {
  const auto& workgroup = properties.max_workgroup_size;
  backend::DeviceDescription description = {
      .name = properties.name,
      .architecture = absl::StrCat("sm_", properties.architecture),
      .driver = absl::StrFormat("CUDA %d.%d", driver.version / 1000, driver.version % 1000 / 10),
      .capabilities = {DAVIT_CAP_SPIRV, DAVIT_CAP_DEFINED_RESULTS, DAVIT_CAP_UNCHECKED,
                       DAVIT_CAP_FAST_MATH, DAVIT_CAP_DYNAMIC_SHARED, DAVIT_CAP_TIMESTAMPS,
                       DAVIT_CAP_HOST_MEMORY},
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
                  .min_binding_alignment = 1},
  };
  for (const char* name : compiler::LanguageCapabilities())
    description.capabilities.push_back(name);
  return description;
}

}  // namespace davit::cuda
