#include "backends/cuda/encoder.h"

#include <variant>

#include "absl/types/span.h"
#include "base/status.h"

namespace davit::cuda {

void Encoder::Clear() {
  steps_.clear();
  ranges_.clear();
  needs_rendezvous_ = false;
}

absl::Status Encoder::Add(const backend::Command& command) {
  Step& step = steps_.emplace_back(Step{.command = &command, .first_range = ranges_.size()});
  if (const auto* dispatch = std::get_if<backend::DispatchCommand>(&command)) {
    for (const backend::BufferRange& range : dispatch->bindings) {
      ranges_.push_back({.address = range.address(), .size = range.size});
    }
    DAVIT_RETURN_IF_ERROR(LaunchOf(*dispatch, step).Choose(step.choice));
    needs_rendezvous_ = needs_rendezvous_ || step.choice.needs_rendezvous;
  } else if (std::holds_alternative<backend::TimestampCommand>(command) && timestamp_ == nullptr) {
    DAVIT_ASSIGN_OR_RETURN(timestamp_, built_ins_.Timestamp());
  }
  return absl::OkStatus();
}

Reach Encoder::reach(size_t place) const {
  const Step& step = steps_[place];
  if (step.choice.needs_rendezvous) return {.is_unbounded = true};  // All share one.
  return ReachOf(*step.command);
}

absl::Status Encoder::Encode(size_t place, uint64_t rendezvous, Sink& sink) const {
  const Step& step = steps_[place];
  if (const auto* dispatch = std::get_if<backend::DispatchCommand>(step.command)) {
    return LaunchOf(*dispatch, step).Encode(step.choice, rendezvous, sink);
  }
  if (const auto* copy = std::get_if<backend::CopyCommand>(step.command)) {
    return sink.Copy(copy->target.address(), copy->source.address(), copy->target.size);
  }
  if (const auto* fill = std::get_if<backend::FillCommand>(step.command)) {
    return sink.Fill(fill->target.address(), fill->target.size, fill->pattern, fill->pattern_bytes);
  }
  if (const auto* timestamp = std::get_if<backend::TimestampCommand>(step.command)) {
    CUdeviceptr target = timestamp->target.address();
    void* argument = &target;
    return sink.Launch({.function = timestamp_->handle(), .arguments = &argument});
  }
  return absl::OkStatus();
}

KernelLaunch Encoder::LaunchOf(const backend::DispatchCommand& dispatch, const Step& step) const {
  return {*dispatch.pipeline,
          {.plan = dispatch.launch,
           .bindings = {ranges_.data() + step.first_range, dispatch.bindings.size()},
           .indirect_grid = dispatch.indirect_grid.address(),
           .in_list = for_list_}};
}

}  // namespace davit::cuda
