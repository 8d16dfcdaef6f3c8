// Queues, submissions and prepared lists.

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "backends/remote/server/call.h"

namespace davit::remote {
namespace {

// Generous guesses at what the server, libdavit and a backend keep for each.
constexpr uint64_t kSubmissionWeight = 256;
constexpr uint64_t kCommandWeight = 384;
constexpr uint64_t kReferenceWeight = 64;

uint64_t WeightOf(const google::protobuf::RepeatedPtrField<wire::Command>& commands) {
  uint64_t weight = kSubmissionWeight;
  for (const wire::Command& command : commands) {
    weight += kCommandWeight + kReferenceWeight * command.bindings_size() +
              command.launch().parameters().size();
  }
  return weight;
}

std::shared_ptr<const void> BufferIn(Call& call, const wire::BufferRange& range) {
  if (range.buffer() == 0) return nullptr;
  return call.session.objects.Find<ServedBuffer>(range.buffer());
}

// `message` is a Command or a ListUpdate.
template <typename Message>
ServedList::Named BuffersOf(Call& call, const Message& message) {
  ServedList::Named named = {.source = BufferIn(call, message.source()),
                             .target = BufferIn(call, message.target())};
  for (const wire::BufferRange& range : message.bindings()) {
    named.bindings.push_back(BufferIn(call, range));
  }
  return named;
}

}  // namespace

void ServeCreateQueue(Call& call) {
  Session& session = call.session;
  const wire::CreateQueue& message = call.request.create_queue();
  const auto device = session.objects.Find<ServedDevice>(message.device());
  const DavitQueueDesc desc = {
      .size = sizeof(desc), .priority = message.priority(), .label = message.label().c_str()};
  const auto queue = session.Make<ServedQueue>(device);
  queue->memory = session.TakeMemory(message.label().size(), "a label");
  check(Libdavit().queue_create(device->handle, &desc, &queue->handle));
  session.queues.Add(queue);
  call.reply.set_id(session.objects.Add(queue));
}

void ServeSubmit(Call& call) {
  Session& session = call.session;
  const wire::Submit& message = call.request.submit();
  const auto queue = session.objects.Find<ServedQueue>(message.queue());
  const DavitSubmission submission = Decode(message, call, call.arena);
  uint64_t weight = WeightOf(message.commands()) + kReferenceWeight * message.waits_size();
  for (const std::shared_ptr<ServedList>& list : call.replayed) weight += list->weight;
  Quota::Share backlog = session.TakeBacklog(weight);
  std::unique_lock lists(session.lists_mutex, std::defer_lock);
  if (!call.replayed.empty()) lists.lock();
  for (const std::shared_ptr<ServedList>& list : call.replayed) {
    call.holds.push_back(list->HoldForReplay());
  }
  queue->Submit(submission, std::move(call.holds), std::move(backlog));
}

void ServeWait(Call& call) {
  const wire::Wait& message = call.request.wait();
  const auto queue = call.session.objects.Find<ServedQueue>(message.queue());
  call.reply.set_value(queue->Wait(message.ticket(), message.timeout_ns()) ? 1 : 0);
}

void ServePrepareList(Call& call) {
  Session& session = call.session;
  const wire::PrepareList& message = call.request.prepare_list();
  const auto device = session.objects.Find<ServedDevice>(message.device());
  const auto list = session.Make<ServedList>(device);
  list->weight = WeightOf(message.commands());
  list->memory = session.TakeMemory(list->weight + message.label().size(), "a list");
  for (const wire::Command& command : message.commands()) {
    ServedList::Named& named = list->Edit().emplace_back(BuffersOf(call, command));
    if (command.pipeline() == 0) continue;
    named.pipeline = session.objects.Find<ServedPipeline>(command.pipeline());
  }
  const DavitListDesc desc = Decode(message, call, call.arena);
  check(Libdavit().list_prepare(device->handle, &desc, &list->handle));
  call.reply.set_id(session.objects.Add(list));
}

void ServeUpdateList(Call& call) {
  const wire::UpdateList& message = call.request.update_list();
  const auto list = call.session.objects.Find<ServedList>(message.list());
  std::vector<ServedList::Named> buffers;
  for (const wire::ListUpdate& update : message.updates()) {
    buffers.push_back(BuffersOf(call, update));
  }
  const std::span<DavitListUpdate> updates = Decode(message, call, call.arena);
  const std::lock_guard lock(call.session.lists_mutex);
  std::vector<ServedList::Named>& commands = list->Edit();
  check(Libdavit().list_update(list->handle, updates.data(), static_cast<uint32_t>(updates.size()),
                               sizeof(DavitListUpdate)));
  for (size_t index = 0; index < updates.size(); ++index) {
    const DavitListUpdate& update = updates[index];
    ServedList::Named& named = commands.at(update.index);
    if (update.bindings != nullptr) named.bindings = std::move(buffers[index].bindings);
    if (update.source != nullptr) named.source = std::move(buffers[index].source);
    if (update.target != nullptr) named.target = std::move(buffers[index].target);
  }
}

}  // namespace davit::remote
