#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/fields.h"

namespace davit::remote {
namespace {

using RangeField = google::protobuf::RepeatedPtrField<wire::BufferRange>;
using CommandField = google::protobuf::RepeatedPtrField<wire::Command>;

uint64_t IdOrZero(const void* handle, IdOf id_of) { return handle == nullptr ? 0 : id_of(handle); }

void EncodeRanges(const DavitBufferRange* ranges, uint32_t count, RangeField& field, IdOf id_of) {
  for (const DavitBufferRange& range : std::span(ranges, count)) Encode(range, *field.Add(), id_of);
}

const DavitBufferRange* DecodeRanges(const RangeField& field, Resolver& resolver, Arena& arena) {
  return DecodeArray(field, arena,
                     [&](const wire::BufferRange& range) { return Decode(range, resolver); });
}

template <typename Message>
const DavitLaunchPlan* DecodeLaunchOf(const Message& message, Arena& arena) {
  return message.has_launch() ? arena.Keep(Decode(message.launch(), arena)) : nullptr;
}

void EncodeCommand(const DavitCommand& command, wire::Command& message, IdOf id_of) {
  message.set_kind(command.kind);
  message.set_pattern_bytes(command.pattern_bytes);
  message.set_pattern(command.pattern);
  message.set_pipeline(IdOrZero(command.pipeline, id_of));
  message.set_list(IdOrZero(command.list, id_of));
  if (command.launch != nullptr) Encode(*command.launch, *message.mutable_launch());
  EncodeRanges(command.bindings, command.binding_count, *message.mutable_bindings(), id_of);
  if (command.source.buffer != nullptr) Encode(command.source, *message.mutable_source(), id_of);
  if (command.target.buffer != nullptr) Encode(command.target, *message.mutable_target(), id_of);
}

const DavitCommand* DecodeCommands(const CommandField& field, Resolver& resolver, Arena& arena) {
  return DecodeArray(field, arena, [&](const wire::Command& message) {
    return DavitCommand{
        .size = sizeof(DavitCommand),
        .kind = message.kind(),
        .pipeline = message.pipeline() == 0 ? nullptr : resolver.FindPipeline(message.pipeline()),
        .launch = DecodeLaunchOf(message, arena),
        .bindings = DecodeRanges(message.bindings(), resolver, arena),
        .binding_count = CountOf(message.bindings()),
        .pattern_bytes = message.pattern_bytes(),
        .pattern = message.pattern(),
        .source = Decode(message.source(), resolver),
        .target = Decode(message.target(), resolver),
        .list = message.list() == 0 ? nullptr : resolver.FindList(message.list())};
  });
}

// Gives the next of `unused` their sizes, and returns the first.
template <typename Bytes, typename Sizes>
const Bytes* TakeSizes(const Sizes& sizes, Bytes*& unused, uint64_t& total) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 61;
  const Bytes* const first = unused;
  for (const uint64_t size : sizes) {
    if (size >= kMostBytes - total) {
      throw Error(Code::kResourceExhausted, "a batch has more bytes than any machine; split it");
    }
    total += size;
    (unused++)->size = size;
  }
  return first;
}

}  // namespace

void Encode(const DavitLaunchPlan& launch, wire::LaunchPlan& message) {
  message.set_flags(launch.flags);
  message.set_element_count(launch.element_count);
  message.set_fixpoint_iterations(launch.fixpoint_iterations);
  message.set_shared_bytes(launch.shared_bytes);
  message.set_changed_offset(launch.changed_offset);
  message.set_changed_slot(launch.changed_slot);
  EncodeTriple(launch.grid, message.mutable_grid());
  EncodeTriple(launch.workgroup_size, message.mutable_workgroup_size());
  if (launch.parameters.size != 0) {
    message.mutable_parameters()->assign(static_cast<const char*>(launch.parameters.data),
                                         launch.parameters.size);
  }
  for (const DavitFeedback& pair : std::span(launch.feedback, launch.feedback_count)) {
    wire::Feedback& added = *message.add_feedback();
    added.set_source_slot(pair.source_slot);
    added.set_target_slot(pair.target_slot);
  }
}

DavitLaunchPlan Decode(const wire::LaunchPlan& message, Arena& arena) {
  const auto decode_pair = [](const wire::Feedback& pair) {
    return DavitFeedback{pair.source_slot(), pair.target_slot()};
  };
  DavitLaunchPlan launch = {
      .size = sizeof(DavitLaunchPlan),
      .flags = message.flags(),
      .element_count = message.element_count(),
      .fixpoint_iterations = message.fixpoint_iterations(),
      .parameters = {message.parameters().data(), message.parameters().size()},
      .shared_bytes = message.shared_bytes(),
      .changed_offset = message.changed_offset(),
      .changed_slot = message.changed_slot(),
      .feedback_count = CountOf(message.feedback()),
      .feedback = DecodeArray(message.feedback(), arena, decode_pair)};
  DecodeTriple(message.grid(), launch.grid);
  DecodeTriple(message.workgroup_size(), launch.workgroup_size);
  return launch;
}

void Encode(const DavitBufferRange& range, wire::BufferRange& message, IdOf id_of) {
  message.set_buffer(IdOrZero(range.buffer, id_of));
  message.set_offset(range.offset);
  message.set_size(range.size);
}

DavitBufferRange Decode(const wire::BufferRange& message, Resolver& resolver) {
  return {.buffer = message.buffer() == 0 ? nullptr : resolver.FindBuffer(message.buffer()),
          .offset = message.offset(),
          .size = message.size()};
}

void Encode(const DavitSubmission& submission, wire::Submit& message, IdOf id_of) {
  for (uint32_t index = 0; index < submission.command_count; ++index) {
    EncodeCommand(ElementAt(submission.commands, submission.command_stride, index),
                  *message.add_commands(), id_of);
  }
  for (const DavitWait& wait : std::span(submission.waits, submission.wait_count)) {
    wire::Wait& added = *message.add_waits();
    added.set_queue(IdOrZero(wait.queue, id_of));
    added.set_ticket(wait.ticket);
  }
  if (submission.label != nullptr) message.set_label(submission.label);
}

DavitSubmission Decode(const wire::Submit& message, Resolver& resolver, Arena& arena) {
  const auto decode_wait = [&](const wire::Wait& wait) {
    return wait.queue() == 0 ? DavitWait{nullptr, wait.ticket()}
                             : resolver.FindTicket(wait.queue(), wait.ticket());
  };
  return {.size = sizeof(DavitSubmission),
          .command_count = CountOf(message.commands()),
          .command_stride = sizeof(DavitCommand),
          .wait_count = CountOf(message.waits()),
          .commands = DecodeCommands(message.commands(), resolver, arena),
          .waits = DecodeArray(message.waits(), arena, decode_wait),
          .label = message.label().c_str()};
}

void Encode(const DavitListDesc& desc, wire::PrepareList& message, IdOf id_of) {
  for (uint32_t index = 0; index < desc.command_count; ++index) {
    EncodeCommand(ElementAt(desc.commands, desc.command_stride, index), *message.add_commands(),
                  id_of);
  }
  message.set_label(TextOrEmpty(desc.label));
}

DavitListDesc Decode(const wire::PrepareList& message, Resolver& resolver, Arena& arena) {
  return {.size = sizeof(DavitListDesc),
          .command_count = CountOf(message.commands()),
          .command_stride = sizeof(DavitCommand),
          .commands = DecodeCommands(message.commands(), resolver, arena),
          .label = message.label().c_str()};
}

void Encode(const DavitListUpdate& update, wire::ListUpdate& message, IdOf id_of) {
  message.set_index(update.index);
  if (update.launch != nullptr) Encode(*update.launch, *message.mutable_launch());
  EncodeRanges(update.bindings, update.binding_count, *message.mutable_bindings(), id_of);
  if (update.source != nullptr) Encode(*update.source, *message.mutable_source(), id_of);
  if (update.target != nullptr) Encode(*update.target, *message.mutable_target(), id_of);
}

std::span<DavitListUpdate> Decode(const wire::UpdateList& message, Resolver& resolver,
                                  Arena& arena) {
  const auto decode_update = [&](const wire::ListUpdate& update) {
    return DavitListUpdate{
        .size = sizeof(DavitListUpdate),
        .index = update.index(),
        .launch = DecodeLaunchOf(update, arena),
        .bindings = DecodeRanges(update.bindings(), resolver, arena),
        .binding_count = CountOf(update.bindings()),
        .source = update.has_source() ? arena.Keep(Decode(update.source(), resolver)) : nullptr,
        .target = update.has_target() ? arena.Keep(Decode(update.target(), resolver)) : nullptr};
  };
  return {DecodeArray(message.updates(), arena, decode_update), CountOf(message.updates())};
}

void Encode(const DavitDispatch& item, wire::DispatchItem& message, IdOf id_of) {
  message.set_pipeline(IdOrZero(item.pipeline, id_of));
  Encode(*item.launch, *message.mutable_launch());
  for (const DavitBytes& input : std::span(item.inputs, item.input_count)) {
    message.add_input_bytes(input.size);
  }
  for (const DavitMutableBytes& output : std::span(item.outputs, item.output_count)) {
    message.add_output_bytes(output.size);
  }
  EncodeRanges(item.persistent, item.persistent_count, *message.mutable_persistent(), id_of);
  if (item.label != nullptr) message.set_label(item.label);
}

DecodedBatch Decode(const wire::Dispatch& message, Resolver& resolver, Arena& arena) {
  size_t input_count = 0;
  size_t output_count = 0;
  for (const wire::DispatchItem& item : message.items()) {
    input_count += CountOf(item.input_bytes());
    output_count += CountOf(item.output_bytes());
  }
  auto* inputs = arena.Array<DavitBytes>(input_count);
  auto* outputs = arena.Array<DavitMutableBytes>(output_count);
  DecodedBatch batch = {.inputs = {inputs, input_count}, .outputs = {outputs, output_count}};
  const auto decode_item = [&](const wire::DispatchItem& item) {
    return DavitDispatch{
        .size = sizeof(DavitDispatch),
        .input_count = CountOf(item.input_bytes()),
        .output_count = CountOf(item.output_bytes()),
        .persistent_count = CountOf(item.persistent()),
        .pipeline = item.pipeline() == 0 ? nullptr : resolver.FindPipeline(item.pipeline()),
        .launch = DecodeLaunchOf(item, arena),
        .inputs = TakeSizes(item.input_bytes(), inputs, batch.input_bytes),
        .outputs = TakeSizes(item.output_bytes(), outputs, batch.output_bytes),
        .persistent = DecodeRanges(item.persistent(), resolver, arena),
        .label = item.label().c_str()};
  };
  batch.items = {DecodeArray(message.items(), arena, decode_item), CountOf(message.items())};
  return batch;
}

}  // namespace davit::remote
