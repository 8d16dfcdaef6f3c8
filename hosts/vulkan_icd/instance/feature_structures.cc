#include "hosts/vulkan_icd/instance/feature_structures.h"

#include <algorithm>

namespace davit::icd {
namespace {

struct FeatureStructure {
  VkStructureType type;
  std::string_view members;
};

#define DAVIT_STRUCTURE(type, members) {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, members}
constexpr FeatureStructure kFeatureStructures[] = {
    DAVIT_STRUCTURE(
        FEATURES_2,
        "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend "
        "geometryShader tessellationShader sampleRateShading dualSrcBlend logicOp "
        "multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
        "fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport "
        "samplerAnisotropy textureCompressionETC2 textureCompressionASTC_LDR "
        "textureCompressionBC occlusionQueryPrecise pipelineStatisticsQuery "
        "vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
        "shaderTessellationAndGeometryPointSize shaderImageGatherExtended "
        "shaderStorageImageExtendedFormats shaderStorageImageMultisample "
        "shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
        "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
        "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing "
        "shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 "
        "shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyBuffer "
        "sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
        "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples "
        "sparseResidencyAliased variableMultisampleRate inheritedQueries"),
    DAVIT_STRUCTURE(
        VULKAN_1_1_FEATURES,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 "
        "storageInputOutput16 multiview multiviewGeometryShader multiviewTessellationShader "
        "variablePointersStorageBuffer variablePointers protectedMemory "
        "samplerYcbcrConversion shaderDrawParameters"),
    DAVIT_STRUCTURE(
        VULKAN_1_2_FEATURES,
        "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess "
        "uniformAndStorageBuffer8BitAccess storagePushConstant8 shaderBufferInt64Atomics "
        "shaderSharedInt64Atomics shaderFloat16 shaderInt8 descriptorIndexing "
        "shaderInputAttachmentArrayDynamicIndexing "
        "shaderUniformTexelBufferArrayDynamicIndexing "
        "shaderStorageTexelBufferArrayDynamicIndexing "
        "shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing"
        " shaderStorageBufferArrayNonUniformIndexing "
        "shaderStorageImageArrayNonUniformIndexing "
        "shaderInputAttachmentArrayNonUniformIndexing "
        "shaderUniformTexelBufferArrayNonUniformIndexing "
        "shaderStorageTexelBufferArrayNonUniformIndexing "
        "descriptorBindingUniformBufferUpdateAfterBind "
        "descriptorBindingSampledImageUpdateAfterBind "
        "descriptorBindingStorageImageUpdateAfterBind "
        "descriptorBindingStorageBufferUpdateAfterBind "
        "descriptorBindingUniformTexelBufferUpdateAfterBind "
        "descriptorBindingStorageTexelBufferUpdateAfterBind "
        "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
        "descriptorBindingVariableDescriptorCount runtimeDescriptorArray samplerFilterMinmax "
        "scalarBlockLayout imagelessFramebuffer uniformBufferStandardLayout "
        "shaderSubgroupExtendedTypes separateDepthStencilLayouts hostQueryReset "
        "timelineSemaphore bufferDeviceAddress bufferDeviceAddressCaptureReplay "
        "bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope "
        "vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex "
        "shaderOutputLayer subgroupBroadcastDynamicId"),
    DAVIT_STRUCTURE(
        16BIT_STORAGE_FEATURES,
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 "
        "storageInputOutput16"),
    DAVIT_STRUCTURE(
        8BIT_STORAGE_FEATURES,
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"),
    DAVIT_STRUCTURE(
        BUFFER_DEVICE_ADDRESS_FEATURES,
        "bufferDeviceAddress bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice"),
    DAVIT_STRUCTURE(
        DESCRIPTOR_INDEXING_FEATURES,
        "shaderInputAttachmentArrayDynamicIndexing "
        "shaderUniformTexelBufferArrayDynamicIndexing "
        "shaderStorageTexelBufferArrayDynamicIndexing "
        "shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing"
        " shaderStorageBufferArrayNonUniformIndexing "
        "shaderStorageImageArrayNonUniformIndexing "
        "shaderInputAttachmentArrayNonUniformIndexing "
        "shaderUniformTexelBufferArrayNonUniformIndexing "
        "shaderStorageTexelBufferArrayNonUniformIndexing "
        "descriptorBindingUniformBufferUpdateAfterBind "
        "descriptorBindingSampledImageUpdateAfterBind "
        "descriptorBindingStorageImageUpdateAfterBind "
        "descriptorBindingStorageBufferUpdateAfterBind "
        "descriptorBindingUniformTexelBufferUpdateAfterBind "
        "descriptorBindingStorageTexelBufferUpdateAfterBind "
        "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
        "descriptorBindingVariableDescriptorCount runtimeDescriptorArray"),
    DAVIT_STRUCTURE(HOST_QUERY_RESET_FEATURES, "hostQueryReset"),
    DAVIT_STRUCTURE(IMAGELESS_FRAMEBUFFER_FEATURES, "imagelessFramebuffer"),
    DAVIT_STRUCTURE(MULTIVIEW_FEATURES,
                    "multiview multiviewGeometryShader multiviewTessellationShader"),
    DAVIT_STRUCTURE(PROTECTED_MEMORY_FEATURES, "protectedMemory"),
    DAVIT_STRUCTURE(SAMPLER_YCBCR_CONVERSION_FEATURES, "samplerYcbcrConversion"),
    DAVIT_STRUCTURE(SCALAR_BLOCK_LAYOUT_FEATURES, "scalarBlockLayout"),
    DAVIT_STRUCTURE(SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, "separateDepthStencilLayouts"),
    DAVIT_STRUCTURE(SHADER_ATOMIC_INT64_FEATURES,
                    "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    DAVIT_STRUCTURE(SHADER_DRAW_PARAMETERS_FEATURES, "shaderDrawParameters"),
    DAVIT_STRUCTURE(SHADER_FLOAT16_INT8_FEATURES, "shaderFloat16 shaderInt8"),
    DAVIT_STRUCTURE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, "shaderSubgroupExtendedTypes"),
    DAVIT_STRUCTURE(TIMELINE_SEMAPHORE_FEATURES, "timelineSemaphore"),
    DAVIT_STRUCTURE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, "uniformBufferStandardLayout"),
    DAVIT_STRUCTURE(VARIABLE_POINTERS_FEATURES, "variablePointersStorageBuffer variablePointers"),
    DAVIT_STRUCTURE(VULKAN_MEMORY_MODEL_FEATURES,
                    "vulkanMemoryModel vulkanMemoryModelDeviceScope "
                    "vulkanMemoryModelAvailabilityVisibilityChains"),
    DAVIT_STRUCTURE(MAINTENANCE_4_FEATURES, "maintenance4"),
    DAVIT_STRUCTURE(PIPELINE_ROBUSTNESS_FEATURES_EXT, "pipelineRobustness"),
    DAVIT_STRUCTURE(ROBUSTNESS_2_FEATURES_EXT,
                    "robustBufferAccess2 robustImageAccess2 nullDescriptor"),
    DAVIT_STRUCTURE(
        SHADER_ATOMIC_FLOAT_FEATURES_EXT,
        "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
        "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd"
        " shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics "
        "shaderImageFloat32AtomicAdd sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"),
    DAVIT_STRUCTURE(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT,
                    "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd "
                    "shaderBufferFloat16AtomicMinMax shaderBufferFloat32AtomicMinMax "
                    "shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
                    "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax "
                    "shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax "
                    "shaderImageFloat32AtomicMinMax sparseImageFloat32AtomicMinMax"),
    DAVIT_STRUCTURE(SHADER_INTEGER_DOT_PRODUCT_FEATURES, "shaderIntegerDotProduct"),
    DAVIT_STRUCTURE(SHADER_SM_BUILTINS_FEATURES_NV, "shaderSMBuiltins"),
    DAVIT_STRUCTURE(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR,
                    "shaderSubgroupUniformControlFlow"),
    DAVIT_STRUCTURE(SUBGROUP_SIZE_CONTROL_FEATURES, "subgroupSizeControl computeFullSubgroups"),
    DAVIT_STRUCTURE(SYNCHRONIZATION_2_FEATURES, "synchronization2"),
    DAVIT_STRUCTURE(
        WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR,
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
        "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"),
    DAVIT_STRUCTURE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES,
                    "shaderZeroInitializeWorkgroupMemory"),
#ifdef VK_KHR_cooperative_matrix
    DAVIT_STRUCTURE(COOPERATIVE_MATRIX_FEATURES_KHR,
                    "cooperativeMatrix cooperativeMatrixRobustBufferAccess"),
#endif
#ifdef VK_KHR_shader_expect_assume
    DAVIT_STRUCTURE(SHADER_EXPECT_ASSUME_FEATURES_KHR, "shaderExpectAssume"),
#endif
#ifdef VK_KHR_shader_float_controls2
    DAVIT_STRUCTURE(SHADER_FLOAT_CONTROLS_2_FEATURES_KHR, "shaderFloatControls2"),
#endif
#ifdef VK_KHR_shader_maximal_reconvergence
    DAVIT_STRUCTURE(SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR, "shaderMaximalReconvergence"),
#endif
#ifdef VK_KHR_shader_quad_control
    DAVIT_STRUCTURE(SHADER_QUAD_CONTROL_FEATURES_KHR, "shaderQuadControl"),
#endif
#ifdef VK_KHR_shader_subgroup_rotate
    DAVIT_STRUCTURE(SHADER_SUBGROUP_ROTATE_FEATURES_KHR,
                    "shaderSubgroupRotate shaderSubgroupRotateClustered"),
#endif
#ifdef VK_EXT_shader_replicated_composites
    DAVIT_STRUCTURE(SHADER_REPLICATED_COMPOSITES_FEATURES_EXT, "shaderReplicatedComposites"),
#endif
};
#undef DAVIT_STRUCTURE

}  // namespace

std::string_view FeaturesIn(VkStructureType type) {
  const auto* found = std::ranges::find(kFeatureStructures, type, &FeatureStructure::type);
  return found == std::end(kFeatureStructures) ? "" : found->members;
}

}  // namespace davit::icd
