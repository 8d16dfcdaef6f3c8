#include "compiler/spirv/support.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/refusal.h"
#include "davit/abi_device.h"

namespace davit::spirv {
namespace {

// Null if none has it.
const Feature* FeatureWith(uint32_t capability) {
  for (const Feature& feature : Features()) {
    if (std::ranges::count(feature.capabilities, capability, &Feature::Capability::number) != 0) {
      return &feature;
    }
  }
  return nullptr;
}

bool IsRefusedOnlyWhereUsed(spv::Capability capability) {
  constexpr uint32_t kFirstOfExtensions = 4096;
  const absl::string_view name = NameOf(capability);
  return static_cast<uint32_t>(capability) < kFirstOfExtensions ||
         absl::StrContains(name, "Image") || absl::StrContains(name, "Texel");
}

void CheckCapability(uint32_t number) {
  const auto capability = static_cast<spv::Capability>(number);
  if (FeatureWith(number) != nullptr || IsRefusedOnlyWhereUsed(capability)) return;
  const absl::string_view name = NameOf(capability);
  const absl::string_view extension = ExtensionOf(capability);
  RefuseUnsupported(extension.empty()
                        ? absl::StrCat("SPIR-V's capability ", number, " (", name, ")")
                        : absl::StrCat("SPIR-V's capability ", name, ", of ", extension, ","));
}

void CheckExtension(const std::string& name) {
  // Google's only describe the source. AMD's two are older names for 16-bit types.
  // NVIDIA's is in Features.
  constexpr std::array kNeutral = {"SPV_KHR_",
                                   "SPV_EXT_",
                                   "SPV_GOOGLE_",
                                   "SPV_AMD_gpu_shader_half_float",
                                   "SPV_AMD_gpu_shader_int16",
                                   "SPV_NV_shader_sm_builtins"};
  const auto starts = [&](const char* start) { return absl::StartsWith(name, start); };
  if (std::ranges::none_of(kNeutral, starts)) RefuseUnsupported("the vendor extension " + name);
}

}  // namespace

absl::Span<const Feature> Features() {
  // Never destroyed, as another thread may compile while the process ends.
  static const auto& kFeatures = *new std::vector<Feature>{
      {.description = "Compute SPIR-V 1.0 to 1.6, with GLSL.std.450",
       .capabilities =
           {{0, "Matrix"}, {1, "Shader"}, {71, "UniformDecoration"}, {4437, "DeviceGroup"}}},
      {.description = "Arrays of buffers with a length",
       .capabilities = {{28, "UniformBufferArrayDynamicIndexing"},
                        {30, "StorageBufferArrayDynamicIndexing"},
                        {5301, "ShaderNonUniform"}}},
      {.description = "The Vulkan memory model",
       .capabilities = {{5345, "VulkanMemoryModel"}, {5346, "VulkanMemoryModelDeviceScope"}}},
      {.description = "Workgroup memory in explicit layouts",
       .capabilities = {{4428, "WorkgroupMemoryExplicitLayoutKHR"},
                        {4429, "WorkgroupMemoryExplicitLayout8BitAccessKHR"},
                        {4430, "WorkgroupMemoryExplicitLayout16BitAccessKHR"}}},
      {.description = "8- and 16-bit types in buffers and parameters",
       .capabilities = {{4448, "StorageBuffer8BitAccess"},
                        {4449, "UniformAndStorageBuffer8BitAccess"},
                        {4450, "StoragePushConstant8"},
                        {4433, "StorageBuffer16BitAccess"},
                        {4434, "UniformAndStorageBuffer16BitAccess"},
                        {4435, "StoragePushConstant16"},
                        {4436, "StorageInputOutput16"}}},
      {.description = "Hints, replicated composites and fused multiply-add",
       .capabilities = {{5629, "ExpectAssumeKHR"},
                        {6094, "OptNoneEXT"},
                        {6024, "ReplicatedCompositesEXT"},
                        {6030, "FMAKHR"}}},
      {.description = "8-bit integers",
       .device_capability = DAVIT_CAP_INT8,
       .capabilities = {{39, "Int8"}},
       .needed_if_declared = false},
      {.description = "16-bit integers",
       .device_capability = DAVIT_CAP_INT16,
       .capabilities = {{22, "Int16"}},
       .needed_if_declared = false},
      {.description = "64-bit integers",
       .device_capability = DAVIT_CAP_INT64,
       .capabilities = {{11, "Int64"}},
       .needed_if_declared = false},
      {.description = "Half",
       .device_capability = DAVIT_CAP_FLOAT16,
       .capabilities = {{9, "Float16"}},
       .needed_if_declared = false},
      {.description = "Double",
       .device_capability = DAVIT_CAP_FLOAT64,
       .capabilities = {{10, "Float64"}},
       .needed_if_declared = false},
      {.description =
           "Float controls: rounding to the nearest, keeping special values, and fast-math flags",
       .capabilities = {{4467, "RoundingModeRTE"},
                        {4464, "DenormPreserve"},
                        {4466, "SignedZeroInfNanPreserve"},
                        {6029, "FloatControls2"}}},
      {.description = "Float controls: rounding toward zero, and flushing subnormals",
       .device_capability = DAVIT_CAP_FLOAT_CONTROLS,
       .capabilities = {{4468, "RoundingModeRTZ"}, {4465, "DenormFlushToZero"}},
       .needed_if_declared = false},
      {.description = "Subgroup operations",
       .device_capability = DAVIT_CAP_SUBGROUPS,
       .capabilities = {{61, "GroupNonUniform"},
                        {62, "GroupNonUniformVote"},
                        {63, "GroupNonUniformArithmetic"},
                        {64, "GroupNonUniformBallot"},
                        {65, "GroupNonUniformShuffle"},
                        {66, "GroupNonUniformShuffleRelative"},
                        {67, "GroupNonUniformClustered"},
                        {68, "GroupNonUniformQuad"},
                        {6026, "GroupNonUniformRotateKHR"},
                        {5087, "QuadControlKHR"},
                        {4423, "SubgroupBallotKHR"},
                        {4431, "SubgroupVoteKHR"}}},
      {.description = "Integer dot products",
       .device_capability = DAVIT_CAP_INTEGER_DOT_PRODUCT,
       .capabilities = {{6019, "DotProduct"},
                        {6016, "DotProductInputAll"},
                        {6017, "DotProductInput4x8Bit"},
                        {6018, "DotProductInput4x8BitPacked"}}},
      {.description = "[Cooperative matrices](cooperative-matrices.md)",
       .device_capability = DAVIT_CAP_COOPERATIVE_MATRIX,
       .capabilities = {{6022, "CooperativeMatrixKHR"}}},
      {.description = "64-bit atomics",
       .device_capability = DAVIT_CAP_INT64_ATOMICS,
       .capabilities = {{12, "Int64Atomics"}}},
      {.description = "Float atomics",
       .device_capability = DAVIT_CAP_FLOAT_ATOMICS,
       .capabilities = {{6095, "AtomicFloat16AddEXT"},
                        {6033, "AtomicFloat32AddEXT"},
                        {6034, "AtomicFloat64AddEXT"}}},
      {.description = "Float atomic minimum and maximum",
       .device_capability = DAVIT_CAP_FLOAT_ATOMIC_MIN_MAX,
       .capabilities = {{5616, "AtomicFloat16MinMaxEXT"},
                        {5612, "AtomicFloat32MinMaxEXT"},
                        {5613, "AtomicFloat64MinMaxEXT"}}},
      {.description = "Variable pointers",
       .device_capability = DAVIT_CAP_VARIABLE_POINTERS,
       .capabilities = {{4442, "VariablePointers"}, {4441, "VariablePointersStorageBuffer"}}},
      {.description = "Device addresses",
       .device_capability = DAVIT_CAP_DEVICE_ADDRESSES,
       .capabilities = {{5347, "PhysicalStorageBufferAddresses"}}},
      {.description = "Arrays of buffers with no length, or with an index that differs",
       .device_capability = DAVIT_CAP_DESCRIPTOR_INDEXING,
       .capabilities = {{5302, "RuntimeDescriptorArray"},
                        {5306, "UniformBufferArrayNonUniformIndexing"},
                        {5308, "StorageBufferArrayNonUniformIndexing"}}},
      {.description = "The numbers of multiprocessors and warps",
       .device_capability = DAVIT_CAP_SM_BUILTINS,
       .capabilities = {{5373, "ShaderSMBuiltinsNV"}}},
      {.description = "`debugPrintfEXT`",
       .device_capability = DAVIT_CAP_DEBUG_PRINTF,
       .needed_if_declared = false},
  };
  return kFeatures;
}

void CheckDeclaredFeatures(const Binary& binary) {
  if (binary.entry_point_count() > 1) return;
  for (const Instruction& instruction : binary.globals()) {
    if (instruction.op() == spv::Op::OpExtension) CheckExtension(instruction.StringAt(1));
  }
  for (const Instruction& instruction : binary.globals()) {
    if (instruction.op() == spv::Op::OpCapability) CheckCapability(instruction[1]);
  }
}

std::vector<std::string> DeclaredNeeds(const Binary& binary) {
  std::vector<std::string> needs;
  for (const Instruction& instruction : binary.globals()) {
    if (instruction.op() != spv::Op::OpCapability) continue;
    const Feature* feature = FeatureWith(instruction[1]);
    if (feature != nullptr && feature->device_capability != nullptr &&
        feature->needed_if_declared) {
      needs.emplace_back(feature->device_capability);
    }
  }
  return needs;
}

}  // namespace davit::spirv
