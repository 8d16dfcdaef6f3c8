#include "backends/vulkan/executable.h"

#include <bit>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "backends/vulkan/older_spirv.h"
#include "backends/vulkan/reconvergence.h"
#include "backends/vulkan/requirements.h"
#include "base/abi_bridge.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

// The first SPIR-V whose subgroups may vary in size unless the pipeline fixes it.
constexpr uint32_t kVaryingSubgroupsVersion = 0x10600;

absl::Span<const uint32_t> WordsOf(const DavitKernel& kernel) {
  return {static_cast<const uint32_t*>(kernel.code.data), kernel.code.size / 4};
}

// Each entry points at the low bytes of its value, in the host's own array.
std::vector<VkSpecializationMapEntry> MapConstants(const DavitKernel& kernel,
                                                   const ModuleFacts& facts) {
  static_assert(std::endian::native == std::endian::little);
  std::vector<VkSpecializationMapEntry> entries;
  for (uint32_t index = 0; index < kernel.specialization_count; ++index) {
    const auto bytes = facts.constant_bytes.find(kernel.specializations[index].id);
    if (bytes == facts.constant_bytes.end()) continue;
    const size_t offset =
        (index * sizeof(DavitSpecialization)) + offsetof(DavitSpecialization, bits);
    entries.push_back({.constantID = bytes->first,
                       .offset = static_cast<uint32_t>(offset),
                       .size = bytes->second});
  }
  return entries;
}

struct SubgroupControl {
  bool requires_size = false;
  bool requires_full = false;
};

// Makes the device's `subgroup_size` true. A kernel that cannot tell leaves the size to the driver.
absl::StatusOr<SubgroupControl> ControlSubgroups(const ModuleFacts& facts,
                                                 const DavitBindingPlan& plan,
                                                 const Properties& properties) {
  if (!UsesSubgroups(facts)) return SubgroupControl();
  const VkPhysicalDeviceSubgroupSizeControlProperties& limits = properties.subgroup_sizes;
  const uint64_t size = properties.core11.subgroupSize;
  const uint64_t invocations =
      uint64_t{plan.workgroup_size[0]} * plan.workgroup_size[1] * plan.workgroup_size[2];
  if (!facts.matrices.empty() && plan.workgroup_size[0] % size != 0) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "cooperative matrices need full subgroups, but the workgroup's x size is %d. Make it a "
        "multiple of %d.",
        plan.workgroup_size[0], size));
  }
  const bool can_require = properties.Has("subgroupSizeControl") &&
                           (limits.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
                           invocations <= limits.maxComputeWorkgroupSubgroups * size;
  if (!can_require && facts.version >= kVaryingSubgroupsVersion &&
      limits.minSubgroupSize != limits.maxSubgroupSize) {
    return absl::UnimplementedError(absl::StrFormat(
        "the device cannot keep subgroups at %d invocations in this kernel. Compile it for SPIR-V "
        "1.5, or make its workgroups smaller.",
        size));
  }
  return SubgroupControl{.requires_size = can_require,
                         .requires_full = properties.Has("computeFullSubgroups") &&
                                          plan.workgroup_size[0] % size == 0};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Executable>> Executable::Create(Context& context,
                                                               const backend::Program& program) {
  const Properties& properties = context.properties();
  backend::Program served = program;
  std::vector<uint32_t> changed;
  const auto serve = [&](std::optional<std::vector<uint32_t>> words) {
    if (!words) return;
    changed = *std::move(words);
    served.kernel.code = {.data = changed.data(), .size = changed.size() * 4};
  };
  if (properties.core.apiVersion < VK_API_VERSION_1_3) serve(AsSpirv15(WordsOf(served.kernel)));
  if (!properties.Has("shaderSubgroupUniformControlFlow") &&
      properties.Has("shaderMaximalReconvergence")) {
    serve(WithMaximalReconvergence(WordsOf(served.kernel)));
  }
  auto executable = std::make_shared<Executable>();
  DAVIT_RETURN_IF_ERROR(At(program.name(), executable->Build(context, served)));
  return executable;
}

absl::Status Executable::Build(Context& context, const backend::Program& program) {
  DAVIT_RETURN_IF_ERROR(context.Health());
  const DavitKernel& kernel = program.kernel;
  if (kernel.format != DAVIT_FORMAT_SPIRV) {
    return absl::UnimplementedError("the vulkan backend runs only SPIR-V");
  }
  DAVIT_ASSIGN_OR_RETURN(const ModuleFacts facts,
                         ReadModule(WordsOf(kernel), OrEmpty(kernel.entry_point),
                                    {kernel.specializations, kernel.specialization_count}));
  DAVIT_RETURN_IF_ERROR(CheckRequirements(facts, context.properties()));
  DAVIT_ASSIGN_OR_RETURN(layout_, PlanLayout(facts, program.plan, context.properties()));
  is_pure_ = IsPlainlyPure(facts);
  uses_addresses_ = UsesAddresses(facts);
  DAVIT_RETURN_IF_ERROR(CreateLayouts(context));
  return CreatePipeline(context, program, facts);
}

absl::Status Executable::CreateLayouts(Context& context) {
  const Functions& vk = context.vk();
  std::vector<VkDescriptorSetLayout> handles;
  for (const std::vector<VkDescriptorSetLayoutBinding>& bindings : layout_.sets) {
    VkDescriptorSetLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = static_cast<uint32_t>(bindings.size()),
        .pBindings = bindings.data()};
    if (layout_.pushes_descriptors && !bindings.empty()) {
      info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    }
    DAVIT_ASSIGN_OR_RETURN(set_layouts_.emplace_back(),
                           context.Create(vk.CreateDescriptorSetLayout,
                                          vk.DestroyDescriptorSetLayout, info, "laying out a set"));
    handles.push_back(set_layouts_.back().get());
  }
  const VkPushConstantRange range = {.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                     .size = layout_.push_constant_bytes};
  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = static_cast<uint32_t>(handles.size()),
                                           .pSetLayouts = handles.data(),
                                           .pushConstantRangeCount = range.size == 0 ? 0U : 1U,
                                           .pPushConstantRanges = &range};
  DAVIT_ASSIGN_OR_RETURN(pipeline_layout_,
                         context.Create(vk.CreatePipelineLayout, vk.DestroyPipelineLayout, info,
                                        "laying out a pipeline"));
  return absl::OkStatus();
}

absl::Status Executable::CreatePipeline(Context& context, const backend::Program& program,
                                        const ModuleFacts& facts) {
  const Functions& vk = context.vk();
  const DavitKernel& kernel = program.kernel;
  DAVIT_ASSIGN_OR_RETURN(const SubgroupControl subgroups,
                         ControlSubgroups(facts, program.plan, context.properties()));
  const VkShaderModuleCreateInfo code = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = kernel.code.size,
                                         .pCode = static_cast<const uint32_t*>(kernel.code.data)};
  DAVIT_ASSIGN_OR_RETURN(
      const Owned<VkShaderModule> module,
      context.Create(vk.CreateShaderModule, vk.DestroyShaderModule, code, "loading the SPIR-V"));

  const std::vector<VkSpecializationMapEntry> entries = MapConstants(kernel, facts);
  const VkSpecializationInfo constants = {
      .mapEntryCount = static_cast<uint32_t>(entries.size()),
      .pMapEntries = entries.data(),
      .dataSize = kernel.specialization_count * sizeof(DavitSpecialization),
      .pData = kernel.specializations};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = context.properties().core11.subgroupSize};
  const VkPipelineRobustnessCreateInfoEXT unchecked = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
      .storageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT,
      .uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .pNext = (program.flags & DAVIT_PIPELINE_UNCHECKED) != 0 ? &unchecked : nullptr,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .pNext = subgroups.requires_size ? &subgroup_size : nullptr,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = kernel.entry_point,
                .pSpecializationInfo = entries.empty() ? nullptr : &constants},
      .layout = pipeline_layout_.get()};
  if (subgroups.requires_full) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  DAVIT_RETURN_IF_ERROR(context.Check(
      vk.CreateComputePipelines(context.device(), VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
      "compiling the kernel"));
  pipeline_ = Owned<VkPipeline>(context.device(), pipeline, vk.DestroyPipeline);
  return absl::OkStatus();
}

}  // namespace davit::vulkan
