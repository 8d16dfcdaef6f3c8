#include "driver_api/trace/work.h"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "driver_api/layer/list.h"
#include "driver_api/trace/event.h"
#include "driver_api/trace/file.h"
#include "driver_api/trace/queue_track.h"

namespace davit::driver::trace {
namespace {

// The objects of a submission, by the plugin's handles.
class SubmittedObjects {
 public:
  explicit SubmittedObjects(const Translation& translation) { AddHeldBy(translation); }

  const Pipeline& Of(DavitPipeline handle) const { return *pipelines_.at(handle); }
  List& Of(DavitList handle) const { return *lists_.at(handle); }
  // Empty unless the submission holds nothing else.
  absl::string_view label_of_only_list() const {
    return held_count_ == 1 && last_list_ != nullptr ? absl::string_view(last_list_->label)
                                                     : absl::string_view();
  }

 private:
  void AddHeldBy(const Translation& translation) {
    for (const TranslationStorage::Held& held : translation.storage().held) {
      if (held.kind != Kind::kQueue) ++held_count_;
      if (held.kind == Kind::kPipeline) Add(*static_cast<const Pipeline*>(held.object));
      if (held.kind == Kind::kList) Add(*static_cast<List*>(held.object));
    }
  }

  void Add(const Pipeline& pipeline) { pipelines_[pipeline.inner.get()] = &pipeline; }

  // A list's pipelines never change, so they live as long as it does.
  void Add(List& list) {
    last_list_ = &list;
    lists_[list.inner.get()] = &list;
    if (list.inner.get() != nullptr) return;
    const std::shared_ptr<const List::Entries> entries = list.Snapshot();
    for (const std::shared_ptr<const ListEntry>& entry : *entries) {
      if (const Pipeline* pipeline = entry->pipeline()) Add(*pipeline);
    }
  }

  std::map<DavitPipeline, const Pipeline*> pipelines_;
  std::map<DavitList, List*> lists_;
  size_t held_count_ = 0;
  const List* last_list_ = nullptr;
};

std::string NameOfSeveral(absl::string_view first, size_t count) {
  return count <= 1 ? std::string(first) : absl::StrCat(first, " and ", count - 1, " more");
}

Details DetailsOfLaunch(const Pipeline& pipeline, const DavitLaunchPlan& launch, bool indirect) {
  Details details;
  details.Add("kernel", pipeline.name);
  if (indirect) {
    details.Add("grid", "indirect");
  } else {
    details.AddAxes("grid", {launch.grid[0], launch.grid[1], launch.grid[2]});
  }
  const uint32_t* size = launch.workgroup_size;
  details.AddAxes("workgroup", {size[0], size[1], size[2]});
  if (launch.fixpoint_iterations > 1) details.Add("rounds", launch.fixpoint_iterations);
  if (launch.shared_bytes != 0) details.Add("shared_bytes", launch.shared_bytes);
  return details;
}

Event SliceOfReplay(List& list) {
  const std::shared_ptr<const List::Entries> entries = list.Snapshot();
  Event slice = {.name = Shortened(list.label), .category = "device.replay"};
  for (size_t index = 0; index < entries->size() && slice.name.empty(); ++index) {
    if (const Pipeline* pipeline = (*entries)[index]->pipeline()) {
      slice.name = NameOfSeveral(Shortened(pipeline->name), entries->size());
    }
  }
  if (slice.name.empty()) slice.name = "replay";
  slice.details.Add("list_commands", entries->size());
  return slice;
}

Event SliceOfCommand(const DavitCommand& command, const SubmittedObjects& objects) {
  switch (command.kind) {
    case DAVIT_COMMAND_REPLAY:
      return SliceOfReplay(objects.Of(command.list));
    case DAVIT_COMMAND_COPY:
      return {"copy", "device.copy", Details().Add("bytes", command.target.size)};
    case DAVIT_COMMAND_FILL:
      return {"fill", "device.fill", Details().Add("bytes", command.target.size)};
    case DAVIT_COMMAND_TIMESTAMP:
      return {"timestamp", "device.timestamp"};
    default: {
      const Pipeline& pipeline = objects.Of(command.pipeline);
      return {Shortened(pipeline.name), "device.dispatch",
              DetailsOfLaunch(pipeline, *command.launch,
                              command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT)};
    }
  }
}

QueueTrack::Slices SlicesOf(const DavitSubmission& submission, const Translation& translation) {
  const SubmittedObjects objects(translation);
  QueueTrack::Slices slices = {.whole = {.category = "device.submission"}};
  std::string& name = slices.whole.name;
  name = Shortened(OrEmpty(submission.label));
  if (name.empty()) name = Shortened(objects.label_of_only_list());
  for (const DavitCommand& command :
       absl::MakeConstSpan(submission.commands, submission.command_count)) {
    const Event& slice = slices.commands.emplace_back(SliceOfCommand(command, objects));
    if (name.empty() && (command.launch != nullptr || command.list != nullptr)) {
      name = NameOfSeveral(slice.name, submission.command_count);
    }
  }
  if (name.empty()) {
    name = NameOfSeveral(slices.commands.empty() ? "queue_submit" : slices.commands[0].name,
                         submission.command_count);
  }
  return slices;
}

template <typename Bytes>
uint64_t TotalSize(const Bytes* parts, uint32_t count) {
  uint64_t total = 0;
  for (const Bytes& part : absl::MakeConstSpan(parts, count)) total += part.size;
  return total;
}

absl::string_view NameOfItem(const TranslationStorage& batch, size_t index) {
  const absl::string_view label = OrEmpty(batch.items[index].label);
  return label.empty() ? absl::string_view(batch.pipelines[index]->name) : label;
}

bool CanBeTimed(const Device& device) {
  return device.has_timestamps && HasCapability(device.info, DAVIT_CAP_HOST_MEMORY) &&
         device.info.timestamp_period_ns > 0 &&
         device.info.max_buffer_bytes >= QueueTrack::kStampBytes;
}

}  // namespace

void AddQueue(Span& span, Queue& queue) {
  static std::atomic<uint64_t> queues_made = 0;
  if (queue.label.empty()) queue.label = absl::StrCat("queue ", ++queues_made);
  span.details().Add("queue", queue.label).Add("priority", queue.priority);
  Device& device = *queue.device;
  if (!File::OfProcess().started() || !CanBeTimed(device)) return;
  absl::StatusOr<std::unique_ptr<QueueTrack>> track =
      QueueTrack::Create(device.plugin, device.inner.get(), queue.inner.get(), device.trace_clock,
                         absl::StrCat(Shortened(queue.label), " on ", device.info.name));
  if (track.ok()) {
    queue.track = *std::move(track);
  } else {
    Warn(absl::StrCat(queue.label, " has no track: ", track.status().message()));
  }
}

DavitError* Submit(Span& span, Queue& queue, const DavitSubmission& submission,
                   const Translation& translation, DavitTicket& ticket) {
  QueueTrack::Slices slices = SlicesOf(submission, translation);
  span.Name(slices.whole.name);
  Details& details = span.details();
  details.Add("queue", queue.label).Add("commands", submission.command_count);
  if (submission.wait_count != 0) details.Add("waits", submission.wait_count);
  if (slices.commands.size() == 1) details.Add(slices.commands[0].details);
  DavitError* error =
      queue.track == nullptr
          ? queue.device->plugin.queue_submit(queue.inner.get(), &submission, &ticket)
          : queue.track->Submit(submission, std::move(slices), details, ticket);
  if (error == nullptr) details.Add("ticket", ticket);
  return error;
}

std::string NameOfBatch(const Translation& batch) {
  const size_t count = batch.storage().items.size();
  return count == 0 ? "" : NameOfSeveral(NameOfItem(batch.storage(), 0), count);
}

void DescribeBatch(Span& span, const Translation& batch) {
  const TranslationStorage& storage = batch.storage();
  span.Name(NameOfBatch(batch));
  span.details().Add("items", storage.items.size());
  for (size_t index = 0; index < storage.items.size(); ++index) {
    const DavitDispatch& item = storage.items[index];
    Details details = DetailsOfLaunch(*storage.pipelines[index], *item.launch, /*indirect=*/false);
    details.Add("input_bytes", TotalSize(item.inputs, item.input_count))
        .Add("output_bytes", TotalSize(item.outputs, item.output_count));
    if (storage.items.size() == 1) {
      span.details().Add(details);
    } else {
      // The plugin runs them in any order or at once, so they have no times of their own.
      Mark({Shortened(NameOfItem(storage, index)), "batch_item", std::move(details)});
    }
  }
}

}  // namespace davit::driver::trace
