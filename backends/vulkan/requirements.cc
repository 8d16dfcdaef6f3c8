#include "backends/vulkan/requirements.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "backends/vulkan/matrices.h"
#include "base/status.h"
#include "davit/abi_device.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::vulkan {
namespace {

constexpr uint32_t kNewestSpirv = 0x10600;

// From the Vulkan specification's appendix on SPIR-V. Capabilities go by number, since old headers
// lack the newer names.
struct Requirement {
  uint32_t number;
  const char* name;
  const char* any_of = "";  // Features; none if Vulkan 1.2 is enough.
};

constexpr auto kCapabilityNeeds = std::to_array<Requirement>({
    {0, "Matrix"},
    {1, "Shader"},
    {9, "Float16", "shaderFloat16"},
    {10, "Float64", "shaderFloat64"},
    {11, "Int64", "shaderInt64"},
    {12, "Int64Atomics", "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {22, "Int16", "shaderInt16"},
    {28, "UniformBufferArrayDynamicIndexing", "shaderUniformBufferArrayDynamicIndexing"},
    {30, "StorageBufferArrayDynamicIndexing", "shaderStorageBufferArrayDynamicIndexing"},
    {39, "Int8", "shaderInt8"},
    {40, "InputAttachment"},
    {43, "Sampled1D"},
    {44, "Image1D"},
    {46, "SampledBuffer"},
    {47, "ImageBuffer"},
    {49, "StorageImageExtendedFormats"},
    {50, "ImageQuery"},
    {51, "DerivativeControl"},
    {61, "GroupNonUniform", "VK_SUBGROUP_FEATURE_BASIC_BIT"},
    {62, "GroupNonUniformVote", "VK_SUBGROUP_FEATURE_VOTE_BIT"},
    {63, "GroupNonUniformArithmetic", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
    {64, "GroupNonUniformBallot", "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {65, "GroupNonUniformShuffle", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {66, "GroupNonUniformShuffleRelative", "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},
    {67, "GroupNonUniformClustered", "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
    {68, "GroupNonUniformQuad", "VK_SUBGROUP_FEATURE_QUAD_BIT"},
    {4423, "SubgroupBallotKHR", "VK_EXT_shader_subgroup_ballot"},
    {4428, "WorkgroupMemoryExplicitLayoutKHR", "workgroupMemoryExplicitLayout"},
    {4429, "WorkgroupMemoryExplicitLayout8BitAccessKHR", "workgroupMemoryExplicitLayout8BitAccess"},
    {4430, "WorkgroupMemoryExplicitLayout16BitAccessKHR",
     "workgroupMemoryExplicitLayout16BitAccess"},
    {4431, "SubgroupVoteKHR", "VK_EXT_shader_subgroup_vote"},
    {4433, "StorageBuffer16BitAccess", "storageBuffer16BitAccess"},
    {4434, "UniformAndStorageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
    {4435, "StoragePushConstant16", "storagePushConstant16"},
    {4436, "StorageInputOutput16", "storageInputOutput16"},
    {4437, "DeviceGroup"},
    {4441, "VariablePointersStorageBuffer", "variablePointersStorageBuffer"},
    {4442, "VariablePointers", "variablePointers"},
    {4448, "StorageBuffer8BitAccess", "storageBuffer8BitAccess"},
    {4449, "UniformAndStorageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"},
    {4450, "StoragePushConstant8", "storagePushConstant8"},
    {4464, "DenormPreserve",
     "shaderDenormPreserveFloat32 shaderDenormPreserveFloat16 shaderDenormPreserveFloat64"},
    {4465, "DenormFlushToZero",
     "shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat16 "
     "shaderDenormFlushToZeroFloat64"},
    {4466, "SignedZeroInfNanPreserve",
     "shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat16 "
     "shaderSignedZeroInfNanPreserveFloat64"},
    {4467, "RoundingModeRTE",
     "shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat64"},
    {4468, "RoundingModeRTZ",
     "shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat64"},
    {5055, "ShaderClockKHR", "shaderSubgroupClock"},
    {5087, "QuadControlKHR", "shaderQuadControl"},
    {5301, "ShaderNonUniform"},
    {5302, "RuntimeDescriptorArray", "runtimeDescriptorArray"},
    {5306, "UniformBufferArrayNonUniformIndexing", "shaderUniformBufferArrayNonUniformIndexing"},
    {5308, "StorageBufferArrayNonUniformIndexing", "shaderStorageBufferArrayNonUniformIndexing"},
    {5345, "VulkanMemoryModel", "vulkanMemoryModel"},
    {5346, "VulkanMemoryModelDeviceScope", "vulkanMemoryModelDeviceScope"},
    {5347, "PhysicalStorageBufferAddresses", "bufferDeviceAddress"},
    {5612, "AtomicFloat32MinMaxEXT",
     "shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax"},
    {5613, "AtomicFloat64MinMaxEXT",
     "shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax"},
    {5616, "AtomicFloat16MinMaxEXT",
     "shaderBufferFloat16AtomicMinMax shaderSharedFloat16AtomicMinMax"},
    {5629, "ExpectAssumeKHR", "shaderExpectAssume"},
    {6016, "DotProductInputAll", "shaderIntegerDotProduct"},
    {6017, "DotProductInput4x8Bit", "shaderIntegerDotProduct"},
    {6018, "DotProductInput4x8BitPacked", "shaderIntegerDotProduct"},
    {6019, "DotProduct", "shaderIntegerDotProduct"},
    {6022, "CooperativeMatrixKHR", "cooperativeMatrix"},
    {6024, "ReplicatedCompositesEXT", "shaderReplicatedComposites"},
    {6026, "GroupNonUniformRotateKHR", "shaderSubgroupRotate"},
    {6029, "FloatControls2", "shaderFloatControls2"},
    {6033, "AtomicFloat32AddEXT", "shaderBufferFloat32AtomicAdd shaderSharedFloat32AtomicAdd"},
    {6034, "AtomicFloat64AddEXT", "shaderBufferFloat64AtomicAdd shaderSharedFloat64AtomicAdd"},
    {6095, "AtomicFloat16AddEXT", "shaderBufferFloat16AtomicAdd shaderSharedFloat16AtomicAdd"},
});

struct ExtensionNeed {
  const char* name;
  const char* any_of = "";
};

// The two execution modes for reconvergence come with their extensions.
constexpr auto kExtensionNeeds = std::to_array<ExtensionNeed>({
    {"SPV_EXT_descriptor_indexing"},
    {"SPV_EXT_replicated_composites", "shaderReplicatedComposites"},
    {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"},
    {"SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"},
    {"SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"},
    {"SPV_KHR_16bit_storage"},
    {"SPV_KHR_8bit_storage"},
    {"SPV_KHR_cooperative_matrix", "cooperativeMatrix"},
    {"SPV_KHR_device_group"},
    {"SPV_KHR_expect_assume", "shaderExpectAssume"},
    {"SPV_KHR_float_controls"},
    {"SPV_KHR_float_controls2", "shaderFloatControls2"},
    {"SPV_KHR_integer_dot_product", "shaderIntegerDotProduct"},
    {"SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"},
    {"SPV_KHR_no_integer_wrap_decoration"},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"},
    {"SPV_KHR_physical_storage_buffer"},
    {"SPV_KHR_quad_control", "shaderQuadControl"},
    {"SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_shader_clock", "VK_KHR_shader_clock"},
    {"SPV_KHR_storage_buffer_storage_class"},
    {"SPV_KHR_subgroup_rotate", "shaderSubgroupRotate"},
    {"SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
    {"SPV_KHR_terminate_invocation", "VK_KHR_shader_terminate_invocation"},
    {"SPV_KHR_variable_pointers"},
    {"SPV_KHR_vulkan_memory_model"},
    {"SPV_KHR_workgroup_memory_explicit_layout", "workgroupMemoryExplicitLayout"},
});

// Execution modes that take a width. The feature is "shader", the name, "Float" and the width.
constexpr auto kFloatModes = std::to_array<Requirement>({
    {4459, "DenormPreserve"},
    {4460, "DenormFlushToZero"},
    {4461, "SignedZeroInfNanPreserve"},
    {4462, "RoundingModeRTE"},
    {4463, "RoundingModeRTZ"},
});

bool Declares(const ModuleFacts& facts, spv::Capability capability) {
  return facts.capabilities.contains(static_cast<uint32_t>(capability));
}

absl::Status Require(const Properties& properties, absl::string_view what,
                     absl::string_view any_of) {
  const std::vector<absl::string_view> names = absl::StrSplit(any_of, ' ', absl::SkipEmpty());
  if (names.empty() ||
      std::ranges::any_of(names, [&](absl::string_view name) { return properties.Has(name); })) {
    return absl::OkStatus();
  }
  return absl::UnimplementedError(absl::StrFormat(
      "%s needs the Vulkan feature %s, which %s lacks. Use another device or backend.", what,
      names.front(), properties.core.deviceName));
}

absl::Status NeverEnabled(absl::string_view what) {
  return absl::UnimplementedError(absl::StrCat(
      what,
      " is not supported by the vulkan backend, which enables Khronos's compute features only"));
}

absl::Status CheckDeclarations(const ModuleFacts& facts, const Properties& properties) {
  // Extensions first: one names a vendor's capability better than its number does.
  for (const std::string& name : facts.extensions) {
    const std::string what = absl::StrCat("OpExtension ", name);
    const auto* need = std::ranges::find(kExtensionNeeds, name, &ExtensionNeed::name);
    if (need == kExtensionNeeds.end()) return NeverEnabled(what);
    DAVIT_RETURN_IF_ERROR(Require(properties, what, need->any_of));
  }
  for (const uint32_t number : facts.capabilities) {
    const auto* need = std::ranges::find(kCapabilityNeeds, number, &Requirement::number);
    if (need == kCapabilityNeeds.end()) return NeverEnabled(absl::StrCat("OpCapability ", number));
    DAVIT_RETURN_IF_ERROR(
        Require(properties, absl::StrCat("OpCapability ", need->name), need->any_of));
  }
  return absl::OkStatus();
}

// `family` starts the names of the modes that exclude each other.
absl::Status CheckIndependence(const ModuleFacts& facts, absl::string_view family,
                               VkShaderFloatControlsIndependence independence) {
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) return absl::OkStatus();
  const Requirement* first = nullptr;
  for (const auto& [number, width] : facts.modes) {
    const auto* mode = std::ranges::find(kFloatModes, number, &Requirement::number);
    if (mode == kFloatModes.end() || !absl::StartsWith(mode->name, family)) continue;
    if (width == 32 && independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY) continue;
    if (first == nullptr) first = mode;
    if (first == mode) continue;
    return absl::UnimplementedError(absl::StrFormat(
        "the device cannot use the execution modes %s and %s for these widths at once. Use one.",
        first->name, mode->name));
  }
  return absl::OkStatus();
}

absl::Status CheckFloatModes(const ModuleFacts& facts, const Properties& properties) {
  for (const auto& [number, width] : facts.modes) {
    const auto* mode = std::ranges::find(kFloatModes, number, &Requirement::number);
    if (mode == kFloatModes.end()) continue;
    DAVIT_RETURN_IF_ERROR(Require(properties,
                                  absl::StrCat("OpExecutionMode ", mode->name, " ", width),
                                  absl::StrCat("shader", mode->name, "Float", width)));
  }
  DAVIT_RETURN_IF_ERROR(
      CheckIndependence(facts, "Denorm", properties.core12.denormBehaviorIndependence));
  return CheckIndependence(facts, "Rounding", properties.core12.roundingModeIndependence);
}

}  // namespace

absl::Status CheckRequirements(const ModuleFacts& facts, const Properties& properties) {
  if (facts.version > kNewestSpirv) {
    return absl::UnimplementedError(
        absl::StrFormat("SPIR-V %d.%d is too new for Vulkan 1.3. Compile for 1.6 or lower.",
                        facts.version >> 16, (facts.version >> 8) & 0xff));
  }
  if (facts.prints) {
    return absl::UnimplementedError("debugPrintfEXT needs the capability \"" DAVIT_CAP_DEBUG_PRINTF
                                    "\", which the vulkan backend lacks");
  }
  DAVIT_RETURN_IF_ERROR(CheckFloatModes(facts, properties));
  if (facts.has_bit_fields_of_other_widths) {
    DAVIT_RETURN_IF_ERROR(
        Require(properties, "a bit field, count or reversal of 8, 16 or 64 bits", "maintenance9"));
  }
  for (const std::string& feature : facts.atomic_features) {
    DAVIT_RETURN_IF_ERROR(Require(properties, "an atomic operation", feature));
  }
  DAVIT_RETURN_IF_ERROR(CheckDeclarations(facts, properties));
  return CheckMatrices(facts, properties.matrix_shapes);
}

bool UsesSubgroups(const ModuleFacts& facts) {
  return std::ranges::any_of(kCapabilityNeeds, [&](const Requirement& need) {
    return facts.capabilities.contains(need.number) &&
           (absl::StartsWith(need.name, "Group") || absl::StartsWith(need.name, "Subgroup") ||
            absl::StartsWith(need.name, "Cooperative"));
  });
}

bool UsesAddresses(const ModuleFacts& facts) {
  return Declares(facts, spv::Capability::PhysicalStorageBufferAddresses);
}

bool IsPlainlyPure(const ModuleFacts& facts) {
  return !facts.has_atomics && !facts.has_volatile_or_coherent && !UsesAddresses(facts) &&
         !Declares(facts, spv::Capability::ShaderClockKHR);
}

}  // namespace davit::vulkan
