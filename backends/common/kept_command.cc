#include "backends/common/kept_command.h"

#include <variant>

namespace davit::backend {

KeptCommand::KeptCommand(const Command& command) : command_(command) {
  ForEachResource(command, [this](const Resource* resource) {
    if (resource != nullptr) resources_.push_back(resource->shared_from_this());
  });
  auto* dispatch = std::get_if<DispatchCommand>(&command_);
  if (dispatch == nullptr) return;
  DavitLaunchPlan& launch = dispatch->launch;
  const auto* parameters = static_cast<const std::byte*>(launch.parameters.data);
  parameters_.assign(parameters, parameters + launch.parameters.size);
  feedback_.assign(launch.feedback, launch.feedback + launch.feedback_count);
  bindings_.assign(dispatch->bindings.begin(), dispatch->bindings.end());
  launch.parameters.data = parameters_.data();
  launch.feedback = feedback_.data();
  dispatch->bindings = bindings_;
}

}  // namespace davit::backend
