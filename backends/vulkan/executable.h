// A SPIR-V kernel, compiled by the driver.

#ifndef DAVIT_BACKENDS_VULKAN_EXECUTABLE_H_
#define DAVIT_BACKENDS_VULKAN_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backends/common/objects.h"
#include "backends/common/program.h"
#include "backends/vulkan/context.h"
#include "backends/vulkan/layout.h"
#include "backends/vulkan/module.h"

namespace davit::vulkan {

class Executable final : public backend::Executable {
 public:
  // Errors start with the program's name.
  static absl::StatusOr<std::shared_ptr<Executable>> Create(Context& context,
                                                            const backend::Program& program);

  bool deterministic() const override { return is_pure_; }
  bool uses_addresses() const { return uses_addresses_; }
  const Layout& layout() const { return layout_; }
  VkDescriptorSetLayout set_layout(uint32_t set) const { return set_layouts_[set].get(); }
  VkPipelineLayout pipeline_layout() const { return pipeline_layout_.get(); }
  VkPipeline pipeline() const { return pipeline_.get(); }

 private:
  absl::Status Build(Context& context, const backend::Program& program);
  absl::Status CreateLayouts(Context& context);
  absl::Status CreatePipeline(Context& context, const backend::Program& program,
                              const ModuleFacts& facts);

  bool is_pure_ = false;
  bool uses_addresses_ = false;
  Layout layout_;
  std::vector<Owned<VkDescriptorSetLayout>> set_layouts_;
  Owned<VkPipelineLayout> pipeline_layout_;
  Owned<VkPipeline> pipeline_;
};

inline const Executable& ExecutableOf(const backend::Pipeline& pipeline) {
  return static_cast<const Executable&>(pipeline.executable());
}

}  // namespace davit::vulkan

#endif  // DAVIT_BACKENDS_VULKAN_EXECUTABLE_H_
