#include "hosts/vulkan_icd/device/pipeline.h"

#include <cstddef>
#include <cstdio>
#include <functional>
#include <string>
#include <string_view>

#include "hosts/vulkan_icd/device/layouts.h"
#include "hosts/vulkan_icd/device/spirv_edits.h"
#include "hosts/vulkan_icd/device/spirv_repairs.h"
#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// Only bytes: it may be for a graphics stage, and is no error until a pipeline is made of it.
struct ShaderModule : Object<ShaderModule, VkShaderModule> {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info)
      : code(reinterpret_cast<const char*>(info.pCode), info.codeSize) {}
  std::string code;
};

// Vulkan's modules have no names, so messages use one that is the same in every run.
Program ProgramOf(const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module == VK_NULL_HANDLE) throw Failure(VK_ERROR_UNKNOWN, "the shader module is null");
  const std::string& code = ShaderModule::From(stage.module).code;
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "shader-%08x.spv",
                static_cast<unsigned>(std::hash<std::string_view>()(code)));
  return ReadModule(code, name.data());
}

bool AsksForRobustness(const Device& device, const VkComputePipelineCreateInfo& info) {
  constexpr VkStructureType kType = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
  const auto* own = FindInChain<VkPipelineRobustnessCreateInfoEXT>(info.stage.pNext, kType);
  if (own == nullptr) own = FindInChain<VkPipelineRobustnessCreateInfoEXT>(info.pNext, kType);
  const bool by_default = device.enabled().robust_buffer_access;
  if (own == nullptr) return by_default;
  const auto is_robust = [by_default](VkPipelineRobustnessBufferBehaviorEXT behaviour) {
    return behaviour == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT
               ? by_default
               : behaviour != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  };
  return is_robust(own->storageBuffers) || is_robust(own->uniformBuffers);
}

Setting SettingOf(const Constant& constant, const VkSpecializationMapEntry& entry,
                  const VkSpecializationInfo& info) {
  const bool is_bool = constant.scalar_type == ScalarType::kBool;
  const size_t width = is_bool ? sizeof(VkBool32) : size_of(constant.scalar_type);
  if (entry.size != width || entry.offset + width > info.dataSize) {
    throw Failure(VK_ERROR_UNKNOWN, "specialisation constant " + std::to_string(constant.id) +
                                        " takes " + std::to_string(width) +
                                        " bytes, which must lie within pData");
  }
  const Bytes value(static_cast<const std::byte*>(info.pData) + entry.offset, width);
  if (!is_bool) return {constant.id, value};
  const auto is_set = [](std::byte each) { return each != std::byte{0}; };
  return {constant.id, Scalar(std::ranges::any_of(value.span(), is_set))};
}

// Vulkan passes over a constant that the shader lacks.
std::vector<Setting> SettingsOf(const Program& program, const VkSpecializationInfo* info) {
  std::vector<Setting> settings;
  if (info == nullptr) return settings;
  for (const auto& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
    const auto constant = std::ranges::find(program.constants(), entry.constantID, &Constant::id);
    if (constant != program.constants().end())
      settings.push_back(SettingOf(*constant, entry, *info));
  }
  return settings;
}

PipelineOptions OptionsOf(const davit::Device& device, const Program& program,
                          const VkPipelineShaderStageCreateInfo& stage, bool is_robust) {
  const auto* subgroup = FindInChain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  if (subgroup != nullptr && subgroup->requiredSubgroupSize != device.info().subgroup_size) {
    throw Failure(VK_ERROR_FEATURE_NOT_PRESENT,
                  "subgroups have " + std::to_string(device.info().subgroup_size) + " lanes, not " +
                      std::to_string(subgroup->requiredSubgroupSize));
  }
  return {.entry_point = stage.pName,
          .constants = SettingsOf(program, stage.pSpecializationInfo),
          .unchecked = !is_robust && device.has(DAVIT_CAP_UNCHECKED),
          .fast_math = device.has(DAVIT_CAP_FAST_MATH),
          .output_cache = OutputCache::kOff};
}

Pipeline::Slot SlotOf(const Binding& binding, const PipelineLayout& layout) {
  const bool is_touched = binding.reads || binding.writes;
  // The kernel may still ask for the length of an array that it does not touch.
  if (!is_touched && binding.element_size == 0) return {};
  const SetLayout::Binding* found = layout.Find(binding.set, binding.binding);
  if (found == nullptr || !IsBufferDescriptor(found->type)) {
    if (!is_touched) return {};
    throw Failure(VK_ERROR_UNKNOWN, binding.origin + ": the shader uses a buffer at binding " +
                                        std::to_string(binding.binding) + " of set " +
                                        std::to_string(binding.set) +
                                        ", but the pipeline's layout has none there");
  }
  if (binding.array_index >= found->count) return {};
  return {.set = binding.set,
          .descriptor = found->first_descriptor + binding.array_index,
          .dynamic_offset = IsDynamicDescriptor(found->type)
                                ? found->first_dynamic_offset + binding.array_index
                                : Pipeline::Slot::kNone,
          .may_be_missing =
              !is_touched || (found->flags & VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT) != 0};
}

}  // namespace

Pipeline::Pipeline(Device& device, const VkComputePipelineCreateInfo& info)
    : device_(device),
      is_robust_(AsksForRobustness(device, info)),
      program_(SizeBufferArrays(ProgramOf(info.stage), PipelineLayout::From(info.layout))),
      options_(OptionsOf(device.davit(), program_, info.stage, is_robust_)),
      code_(device.davit().create_pipeline(program_, options_)) {
  for (const Binding& binding : code_.plan().bindings) {
    slots_.push_back(SlotOf(binding, PipelineLayout::From(info.layout)));
  }
}

Pipeline::~Pipeline() {
  device_.queue().Forget(code_.handle());
  for (const auto& [base, code] : shifted_) device_.queue().Forget(code.handle());
}

DavitPipeline Pipeline::CodeFrom(const std::array<uint32_t, 3>& base) {
  if ((base[0] | base[1] | base[2]) == 0) return code_.handle();
  const std::lock_guard lock(shifted_mutex_);
  if (!shifted_.contains(base)) {
    const Program program = ShiftWorkgroups(program_, base, code_.plan().workgroup_size);
    shifted_.emplace(base, device_.davit().create_pipeline(program, options_));
  }
  return shifted_.at(base).handle();
}

VkResult CreateShaderModule(VkDevice, const VkShaderModuleCreateInfo* info,
                            const VkAllocationCallbacks*, VkShaderModule* module) {
  *module = ShaderModule::Create(*info);
  return VK_SUCCESS;
}

void DestroyShaderModule(VkDevice, VkShaderModule module, const VkAllocationCallbacks*) {
  ShaderModule::Destroy(module);
}

// One that fails is null, and does not stop the others.
VkResult CreateComputePipelines(VkDevice device, VkPipelineCache, uint32_t count,
                                const VkComputePipelineCreateInfo* infos,
                                const VkAllocationCallbacks*, VkPipeline* pipelines) {
  VkResult result = VK_SUCCESS;
  for (uint32_t index = 0; index < count; ++index) {
    try {
      pipelines[index] = Pipeline::Create(Device::From(device), infos[index]);
    } catch (...) {
      pipelines[index] = VK_NULL_HANDLE;
      result = ReportFailure("vkCreateComputePipelines");
    }
  }
  return result;
}

void DestroyPipeline(VkDevice, VkPipeline pipeline, const VkAllocationCallbacks*) {
  Pipeline::Destroy(pipeline);
}

}  // namespace davit::icd
