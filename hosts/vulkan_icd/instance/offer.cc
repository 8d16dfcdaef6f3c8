#include "hosts/vulkan_icd/instance/offer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/instance/feature_structures.h"

namespace davit::icd {
namespace {

// Lists are words with spaces between.
struct Term {
  std::string_view extension;  // Empty for features that are offered without one.
  uint32_t version;
  std::string_view capabilities = {};  // The device must have them all.
  std::string_view features = {};
};

#define DAVIT_OFFER(name) VK_##name##_EXTENSION_NAME, VK_##name##_SPEC_VERSION
constexpr Term kTerms[] = {
    {"", 0, "", "shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing"},
    {"", 0, "defined_results", "robustBufferAccess"},
    {"", 0, "int8", "shaderInt8"},
    {"", 0, "int16", "shaderInt16"},
    {"", 0, "int64", "shaderInt64"},
    {"", 0, "float64", "shaderFloat64"},
    {"", 0, "subgroups", "subgroupBroadcastDynamicId"},
    // VK_EXT_descriptor_indexing would also promise images, and updates after binding.
    {"", 0, "descriptor_indexing",
     "runtimeDescriptorArray shaderUniformBufferArrayNonUniformIndexing "
     "shaderStorageBufferArrayNonUniformIndexing descriptorBindingPartiallyBound "
     "descriptorBindingVariableDescriptorCount"},
    {"", 0, "float_atomics float64",
     "shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd shaderSharedFloat64Atomics "
     "shaderSharedFloat64AtomicAdd"},
    {"", 0, "float_atomics float_atomic_min_max float64",
     "shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax"},
    {"", 0, "float_atomics float_atomic_min_max float16",
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax"},
    {"", 0, "cooperative_matrix defined_results", "cooperativeMatrixRobustBufferAccess"},

    {DAVIT_OFFER(EXT_HOST_QUERY_RESET), "", "hostQueryReset"},
    {DAVIT_OFFER(EXT_MEMORY_BUDGET), "memory_budget"},
    {DAVIT_OFFER(EXT_PIPELINE_ROBUSTNESS), "defined_results", "pipelineRobustness"},
    {DAVIT_OFFER(EXT_ROBUSTNESS_2), "defined_results", "robustBufferAccess2"},
    {DAVIT_OFFER(EXT_SCALAR_BLOCK_LAYOUT), "", "scalarBlockLayout"},
    {DAVIT_OFFER(EXT_SHADER_ATOMIC_FLOAT), "float_atomics",
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderSharedFloat32Atomics "
     "shaderSharedFloat32AtomicAdd"},
    {DAVIT_OFFER(EXT_SHADER_ATOMIC_FLOAT_2), "float_atomics float_atomic_min_max",
     "shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax"},
    {DAVIT_OFFER(EXT_SHADER_SUBGROUP_BALLOT), "subgroups int64"},
    {DAVIT_OFFER(EXT_SHADER_SUBGROUP_VOTE), "subgroups"},
    {DAVIT_OFFER(EXT_SUBGROUP_SIZE_CONTROL), "subgroups",
     "subgroupSizeControl computeFullSubgroups"},
    {DAVIT_OFFER(EXT_TOOLING_INFO)},
    {DAVIT_OFFER(GOOGLE_DECORATE_STRING)},
    {DAVIT_OFFER(GOOGLE_HLSL_FUNCTIONALITY_1)},
    {DAVIT_OFFER(GOOGLE_USER_TYPE)},
    {DAVIT_OFFER(KHR_16BIT_STORAGE), "",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16"},
    {DAVIT_OFFER(KHR_8BIT_STORAGE), "",
     "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
    {DAVIT_OFFER(KHR_BIND_MEMORY_2)},
    {DAVIT_OFFER(KHR_BUFFER_DEVICE_ADDRESS), "device_addresses", "bufferDeviceAddress"},
    {DAVIT_OFFER(KHR_COPY_COMMANDS_2)},
    {DAVIT_OFFER(KHR_DEDICATED_ALLOCATION)},
    {DAVIT_OFFER(KHR_DESCRIPTOR_UPDATE_TEMPLATE)},
    {DAVIT_OFFER(KHR_DEVICE_GROUP)},
    {DAVIT_OFFER(KHR_DRIVER_PROPERTIES)},
    {DAVIT_OFFER(KHR_GET_MEMORY_REQUIREMENTS_2)},
    {DAVIT_OFFER(KHR_MAINTENANCE_1)},
    {DAVIT_OFFER(KHR_MAINTENANCE_2)},
    {DAVIT_OFFER(KHR_MAINTENANCE_3)},
    {DAVIT_OFFER(KHR_MAINTENANCE_4), "", "maintenance4"},
    {DAVIT_OFFER(KHR_PUSH_DESCRIPTOR)},
    {DAVIT_OFFER(KHR_RELAXED_BLOCK_LAYOUT)},
    {DAVIT_OFFER(KHR_SHADER_ATOMIC_INT64), "int64_atomics",
     "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {DAVIT_OFFER(KHR_SHADER_FLOAT16_INT8), "float16", "shaderFloat16"},
    {DAVIT_OFFER(KHR_SHADER_FLOAT_CONTROLS)},
    {DAVIT_OFFER(KHR_SHADER_INTEGER_DOT_PRODUCT), "integer_dot_product", "shaderIntegerDotProduct"},
    {DAVIT_OFFER(KHR_SHADER_NON_SEMANTIC_INFO)},
    {DAVIT_OFFER(KHR_SHADER_SUBGROUP_EXTENDED_TYPES), "subgroups", "shaderSubgroupExtendedTypes"},
    {DAVIT_OFFER(KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW), "subgroups",
     "shaderSubgroupUniformControlFlow"},
    {DAVIT_OFFER(KHR_SPIRV_1_4)},
    {DAVIT_OFFER(KHR_STORAGE_BUFFER_STORAGE_CLASS)},
    {DAVIT_OFFER(KHR_SYNCHRONIZATION_2), "", "synchronization2"},
    {DAVIT_OFFER(KHR_TIMELINE_SEMAPHORE), "", "timelineSemaphore"},
    {DAVIT_OFFER(KHR_UNIFORM_BUFFER_STANDARD_LAYOUT), "", "uniformBufferStandardLayout"},
    {DAVIT_OFFER(KHR_VARIABLE_POINTERS), "variable_pointers",
     "variablePointers variablePointersStorageBuffer"},
    {DAVIT_OFFER(KHR_VULKAN_MEMORY_MODEL), "", "vulkanMemoryModel vulkanMemoryModelDeviceScope"},
    {DAVIT_OFFER(KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT), "",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {DAVIT_OFFER(KHR_ZERO_INITIALIZE_WORKGROUP_MEMORY), "", "shaderZeroInitializeWorkgroupMemory"},
    {DAVIT_OFFER(NV_SHADER_SM_BUILTINS), DAVIT_CAP_SM_BUILTINS, "shaderSMBuiltins"},

// libdavit validates every kernel, and an old SPIRV-Tools knows none of these.
#ifdef DAVIT_NEW_SPIRV_TOOLS
#ifdef VK_EXT_shader_replicated_composites
    {DAVIT_OFFER(EXT_SHADER_REPLICATED_COMPOSITES), "", "shaderReplicatedComposites"},
#endif
#ifdef VK_KHR_cooperative_matrix
    {DAVIT_OFFER(KHR_COOPERATIVE_MATRIX), "cooperative_matrix", "cooperativeMatrix"},
#endif
#ifdef VK_KHR_shader_expect_assume
    {DAVIT_OFFER(KHR_SHADER_EXPECT_ASSUME), "", "shaderExpectAssume"},
#endif
#ifdef VK_KHR_shader_float_controls2
    {DAVIT_OFFER(KHR_SHADER_FLOAT_CONTROLS_2), "", "shaderFloatControls2"},
#endif
#ifdef VK_KHR_shader_maximal_reconvergence
    {DAVIT_OFFER(KHR_SHADER_MAXIMAL_RECONVERGENCE), "subgroups", "shaderMaximalReconvergence"},
#endif
#ifdef VK_KHR_shader_quad_control
    {DAVIT_OFFER(KHR_SHADER_QUAD_CONTROL), "subgroups", "shaderQuadControl"},
#endif
#ifdef VK_KHR_shader_subgroup_rotate
    {DAVIT_OFFER(KHR_SHADER_SUBGROUP_ROTATE), "subgroups",
     "shaderSubgroupRotate shaderSubgroupRotateClustered"},
#endif
#endif
};

constexpr VkExtensionProperties kPciBusInfo = {DAVIT_OFFER(EXT_PCI_BUS_INFO)};
#undef DAVIT_OFFER

std::vector<std::string_view> WordsOf(std::string_view list) {
  std::vector<std::string_view> words;
  while (!list.empty()) {
    words.push_back(list.substr(0, list.find(' ')));
    list.remove_prefix(std::min(words.back().size() + 1, list.size()));
  }
  return words;
}

// Calls `visit(name, flag)` for each feature in a chain. `Link` may be const.
template <typename Link, typename Visit>
void VisitFeatures(Link* chain, Visit visit) {
  using Flag = std::conditional_t<std::is_const_v<Link>, const VkBool32, VkBool32>;
  for (Link* link = chain; link != nullptr; link = link->pNext) {
    auto* flag = reinterpret_cast<Flag*>(link + 1);
    for (const std::string_view name : WordsOf(FeaturesIn(link->sType))) visit(name, *flag++);
  }
}

void AddToList(std::string& list, std::string_view name) {
  list.append(list.empty() ? "" : ", ").append(name);
}

}  // namespace

Offer::Offer(const DeviceInfo& device) {
  const auto has = [&](std::string_view capability) { return device.has(capability); };
  for (const Term& term : kTerms) {
    if (!std::ranges::all_of(WordsOf(term.capabilities), has)) continue;
    for (const std::string_view feature : WordsOf(term.features)) features_.insert(feature);
    if (term.extension.empty()) continue;
    VkExtensionProperties& extension = extensions_.emplace_back();
    term.extension.copy(extension.extensionName, sizeof(extension.extensionName) - 1);
    extension.specVersion = term.version;
  }
  if (!features_.contains("cooperativeMatrix")) {
    features_.erase("cooperativeMatrixRobustBufferAccess");
  }
  if (!device.pci_address.empty()) extensions_.push_back(kPciBusInfo);
}

bool Offer::HasExtension(std::string_view name) const {
  return std::ranges::any_of(
      extensions_, [&](const VkExtensionProperties& each) { return each.extensionName == name; });
}

void Offer::Describe(VkPhysicalDeviceFeatures2& features) const {
  VisitFeatures(reinterpret_cast<VkBaseOutStructure*>(&features),
                [&](std::string_view name, VkBool32& flag) { flag = features_.contains(name); });
}

Enabled Offer::Grant(const VkDeviceCreateInfo& request) const {
  Enabled enabled;
  std::string missing;
  const auto refuse_missing = [&](VkResult result) {
    if (missing.empty()) return;
    throw Failure(result,
                  "the device lacks " + missing + "; `davit exec -- vulkaninfo` lists what it has");
  };
  for (uint32_t index = 0; index < request.enabledExtensionCount; ++index) {
    const char* name = request.ppEnabledExtensionNames[index];
    if (!HasExtension(name)) AddToList(missing, name);
    enabled.extensions.emplace(name);
  }
  refuse_missing(VK_ERROR_EXTENSION_NOT_PRESENT);

  const auto grant = [&](std::string_view name, VkBool32 wanted) {
    if (wanted == VK_FALSE) return;
    if (!features_.contains(name)) AddToList(missing, name);
    if (name.starts_with("robustBufferAccess")) enabled.robust_buffer_access = true;
  };
  if (request.pEnabledFeatures != nullptr) {
    const auto* flag = reinterpret_cast<const VkBool32*>(request.pEnabledFeatures);
    for (const std::string_view name :
         WordsOf(FeaturesIn(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2))) {
      grant(name, *flag++);
    }
  }
  VisitFeatures(static_cast<const VkBaseInStructure*>(request.pNext), grant);
  refuse_missing(VK_ERROR_FEATURE_NOT_PRESENT);
  return enabled;
}

}  // namespace davit::icd
