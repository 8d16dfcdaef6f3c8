#include "backends/vulkan/list.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "base/status.h"

namespace davit::vulkan {
namespace {

bool WritesToItsRecording(const backend::Command& command) {
  const auto* dispatch = std::get_if<backend::DispatchCommand>(&command);
  return (dispatch != nullptr && dispatch->is_indirect()) ||
         std::holds_alternative<backend::TimestampCommand>(command);
}

}  // namespace

absl::StatusOr<std::unique_ptr<List>> List::Create(const Workshop& workshop,
                                                   absl::Span<const backend::Command> commands) {
  KeptCommands kept;
  kept.reserve(commands.size());
  for (const backend::Command& command : commands) {
    kept.push_back(std::make_shared<backend::KeptCommand>(command));
  }
  auto list = std::make_unique<List>(workshop);
  DAVIT_RETURN_IF_ERROR(list->Record(std::move(kept)));
  return list;
}

absl::Status List::Update(absl::Span<const Replacement> replacements) {
  KeptCommands kept = current()->commands;
  for (const Replacement& replacement : replacements) {
    kept[replacement.index] = std::make_shared<backend::KeptCommand>(replacement.command);
  }
  return Record(std::move(kept));
}

std::shared_ptr<Replay> List::current() const {
  const absl::MutexLock lock(&mutex_);
  return current_;
}

absl::Status List::Record(KeptCommands commands) {
  std::vector<backend::Command> plain;
  plain.reserve(commands.size());
  for (const auto& kept : commands) plain.push_back(kept->get());
  auto replay = std::make_shared<Replay>(workshop_);
  replay->commands = std::move(commands);
  replay->takes_turns = std::ranges::any_of(plain, WritesToItsRecording);
  DAVIT_RETURN_IF_ERROR(
      Encode(workshop_, plain, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, replay->recording));
  const absl::MutexLock lock(&mutex_);
  current_.swap(replay);
  return absl::OkStatus();
}

}  // namespace davit::vulkan
