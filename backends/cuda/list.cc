#include "backends/cuda/list.h"

#include <algorithm>
#include <set>
#include <utility>
#include <variant>

#include "base/status.h"

namespace davit::cuda {
namespace {

bool KindsDiffer(const backend::BufferRange& left, const backend::BufferRange& right) {
  return left.buffer != nullptr && right.buffer != nullptr &&
         left.buffer->memory() != right.buffer->memory();
}

// The driver would refuse that in place, and a tool that watches its calls would report an error.
bool ChangesKindOfMemory(const backend::Command& before, const backend::Command& after) {
  const auto* old_copy = std::get_if<backend::CopyCommand>(&before);
  const auto* new_copy = std::get_if<backend::CopyCommand>(&after);
  if (old_copy != nullptr && new_copy != nullptr) {
    return KindsDiffer(old_copy->source, new_copy->source) ||
           KindsDiffer(old_copy->target, new_copy->target);
  }
  const auto* old_dispatch = std::get_if<backend::DispatchCommand>(&before);
  const auto* new_dispatch = std::get_if<backend::DispatchCommand>(&after);
  if (old_dispatch == nullptr || new_dispatch == nullptr) return false;
  // A native kernel's feedback is made by copies.
  const auto differ = [&](const DavitFeedback& old_pair, const DavitFeedback& new_pair) {
    return KindsDiffer(old_dispatch->bindings[old_pair.source_slot],
                       new_dispatch->bindings[new_pair.source_slot]) ||
           KindsDiffer(old_dispatch->bindings[old_pair.target_slot],
                       new_dispatch->bindings[new_pair.target_slot]);
  };
  const auto old_pairs = backend::FeedbackBetweenRounds(old_dispatch->launch);
  const auto new_pairs = backend::FeedbackBetweenRounds(new_dispatch->launch);
  for (size_t pair = 0; pair < std::min(old_pairs.size(), new_pairs.size()); ++pair) {
    if (differ(old_pairs[pair], new_pairs[pair])) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::unique_ptr<List>> List::Create(absl::Span<const backend::Command> commands,
                                                   Memory& memory, BuiltIns& built_ins,
                                                   Counters& counters) {
  Commands kept;
  kept.reserve(commands.size());
  for (const backend::Command& command : commands) {
    kept.push_back(std::make_shared<backend::KeptCommand>(command));
  }
  auto list = std::make_unique<List>(memory, built_ins, counters);
  const absl::MutexLock lock(&list->mutex_);
  DAVIT_RETURN_IF_ERROR(list->Rebuild(std::move(kept)));
  return list;
}

List::List(Memory& memory, BuiltIns& built_ins, Counters& counters)
    : memory_(memory), counters_(counters), encoder_(built_ins, /*for_list=*/true) {}

absl::Status List::Replay(Stream& stream, Timeline& timeline) {
  const absl::MutexLock lock(&mutex_);
  if (half_updated_) DAVIT_RETURN_IF_ERROR(Rebuild(contents_->commands));
  if (!improvable_.empty()) ImproveGraph();
  replayed_ = true;
  timeline.Hold(*contents_);
  for (const std::string& name : kernel_names_) stream.log().Add(name);
  return contents_->graph->Launch(stream);
}

absl::Status List::Update(absl::Span<const Replacement> replacements) {
  const CurrentContext current(memory_.context());
  DAVIT_RETURN_IF_ERROR(current.status());
  const absl::MutexLock lock(&mutex_);
  Commands fresh;
  fresh.reserve(replacements.size());
  encoder_.Clear();
  for (const Replacement& replacement : replacements) {
    fresh.push_back(std::make_shared<backend::KeptCommand>(replacement.command));
    DAVIT_RETURN_IF_ERROR(encoder_.Add(replacement.command));
  }
  const auto put_into = [&](Commands& commands) {
    for (size_t place = 0; place < fresh.size(); ++place) {
      commands[replacements[place].index] = std::move(fresh[place]);
    }
  };

  if (replayed_) {
    auto copy = std::make_shared<Contents>();
    copy->commands = contents_->commands;
    copy->graph = contents_->graph;
    contents_ = std::move(copy);
    replayed_ = false;
  }
  if (!std::exchange(half_updated_, true) && UpdateGraph(replacements).ok()) {
    put_into(contents_->commands);
    half_updated_ = false;
    counters_.updates.Add(replacements.size());
    return absl::OkStatus();
  }
  DAVIT_RETURN_IF_ERROR(memory_.context().Health());
  Commands commands = contents_->commands;
  put_into(commands);
  return Rebuild(std::move(commands));
}

absl::Status List::UpdateGraph(absl::Span<const Replacement> replacements) {
  for (size_t place = 0; place < replacements.size(); ++place) {
    const auto& [index, command] = replacements[place];
    if (ChangesKindOfMemory(contents_->commands[index]->get(), command)) {
      return absl::FailedPreconditionError("the copy is between other kinds of memory");
    }
    DAVIT_RETURN_IF_ERROR(contents_->graph->Update(index, encoder_, place));
    Track(index, place);
  }
  if (contents_->graph->OrderHolds()) return absl::OkStatus();
  ++reorderings_;
  return absl::FailedPreconditionError("the commands must run in another order");
}

// Both variants are right for the command, so a node that the driver will not change does no harm.
void List::ImproveGraph() {
  for (auto next = improvable_.begin(); next != improvable_.end();) {
    const auto [index, variant] = *next++;
    encoder_.Clear();
    if (!encoder_.Add(contents_->commands[index]->get()).ok()) continue;
    if (encoder_.choice(0).variant != variant) {
      contents_->graph->Update(index, encoder_, 0).IgnoreError();
    }
    Track(index, 0);
  }
}

void List::Track(size_t index, size_t place) {
  if (const Choice& choice = encoder_.choice(place); choice.may_improve) {
    improvable_[index] = choice.variant;
  } else {
    improvable_.erase(index);
  }
}

absl::Status List::Rebuild(Commands commands) {
  std::set<std::string> names;
  encoder_.Clear();
  for (const auto& command : commands) {
    DAVIT_RETURN_IF_ERROR(encoder_.Add(command->get()));
    if (const auto* dispatch = std::get_if<backend::DispatchCommand>(&command->get())) {
      const backend::Pipeline& pipeline = *dispatch->pipeline;
      std::string name;
      LaunchLog::WriteLabel(pipeline.name(), ExecutableOf(pipeline).entry_name(), name);
      names.insert(std::move(name));
    }
  }
  auto contents = std::make_shared<Contents>();
  const size_t width = reorderings_ < kMostReorderings ? Graph::kWidest : 1;
  DAVIT_ASSIGN_OR_RETURN(contents->graph, Graph::Create(memory_.context(), encoder_,
                                                        commands.size(), width, memory_.device()));
  for (size_t index = 0; index < commands.size(); ++index) Track(index, index);
  contents->commands = std::move(commands);
  kernel_names_ = std::vector<std::string>(names.begin(), names.end());
  contents_ = std::move(contents);
  replayed_ = false;
  half_updated_ = false;
  counters_.builds.Add();
  return absl::OkStatus();
}

}  // namespace davit::cuda
