#include "conformance/amber/kernel.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "conformance/amber/script.h"
#include "conformance/amber/temporary_folder.h"
#include "davit/davit.hpp"
#include "spirv-tools/libspirv.h"
#include "spirv-tools/optimizer.hpp"

namespace davit::amber {
namespace {

Program CompileShader(const Script& script, const Pipeline& pipeline) {
  static constexpr std::array kLanguages = {davit::Language::kGlsl, davit::Language::kHlsl,
                                            davit::Language::kSpirvAssembly,
                                            davit::Language::kSpirv};
  const Shader& shader = script.shaders.at(pipeline.shader);
  ProgramOptions options{.language = kLanguages.at(static_cast<size_t>(shader.language))};
  if (shader.language == Language::kHlsl) options.entry_point = pipeline.entry_point;
  if (shader.language != Language::kBinary) options.spirv_version = shader.spirv_version;
  std::string name = shader.path.empty() ? pipeline.shader : shader.path;

  // Davit includes from disk, so the virtual files go there for as long as it compiles.
  std::optional<TemporaryFolder> root;
  if (!script.virtual_files.empty() && shader.language <= Language::kHlsl) {
    root.emplace();
    for (const auto& [path, contents] : script.virtual_files) root->Write(path, contents);
    options.include_folders = {root->path().string()};
    if (!shader.virtual_path.empty()) name = (root->path() / shader.virtual_path).string();
  }
  return Program::from_source(shader.source, name, options);
}

// Some passes change what a shader means, such as --graphics-robust-access, so they do run.
Program Optimize(const Program& program, const std::vector<std::string>& flags) {
  static constexpr std::array kEnvironments = {
      SPV_ENV_VULKAN_1_0,           SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_1,
      SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_3};
  std::vector<uint32_t> words(program.code().size / sizeof(uint32_t));
  std::memcpy(words.data(), program.code().data, program.code().size);
  spvtools::Optimizer optimizer(kEnvironments.at((words.at(1) >> 8) & 0xff));
  std::string log;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                                   const char* message) { log += message; });
  std::vector<uint32_t> optimized;
  if (!optimizer.RegisterPassesFromFlags(flags) ||
      !optimizer.Run(words.data(), words.size(), &optimized)) {
    throw std::runtime_error("SHADER_OPTIMIZATION failed: " + log);
  }
  return Program::from_spirv(optimized, program.name());
}

// An array of buffers that the shader declares with no length is as long as the script's.
std::optional<BindingPlan> PlanForUnsizedArrays(const Program& program, const Pipeline& pipeline,
                                                const PipelineOptions& options) {
  try {
    reflect(program, options);
    return std::nullopt;
  } catch (const Error& error) {
    if (std::string(error.what()).find("with no length") == std::string::npos) return std::nullopt;
  }
  BindingPlan plan;
  for (const auto& [place, ranges] : pipeline.bindings) {
    for (uint32_t index = 0; index < ranges.size(); ++index) {
      plan.bindings.push_back({.role = Role::kPersistent,
                               .set = place.first,
                               .binding = place.second,
                               .array_index = index});
    }
  }
  return plan;
}

}  // namespace

Kernel BuildKernel(const Script& script, const Pipeline& pipeline) {
  Program program = CompileShader(script, pipeline);
  if (!pipeline.optimizations.empty()) program = Optimize(program, pipeline.optimizations);
  PipelineOptions options{.entry_point = pipeline.entry_point};
  // Vulkan passes over a value for a constant that the shader lacks, where Davit would refuse it.
  for (const Constant& constant : program.constants()) {
    const auto given = pipeline.constants.find(constant.id);
    if (given == pipeline.constants.end()) continue;
    const bool is_bool = constant.scalar_type == ScalarType::kBool;
    const uint64_t bits = is_bool && given->second != 0 ? 1 : given->second;
    options.constants.emplace_back(constant.id,
                                   davit::Scalar::from_bits(constant.scalar_type, bits));
  }
  options.plan = PlanForUnsizedArrays(program, pipeline, options);
  return {std::move(program), std::move(options)};
}

}  // namespace davit::amber
