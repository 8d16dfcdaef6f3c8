#include "hosts/python/src/call/queued_call.h"

#include <algorithm>
#include <utility>

#include "hosts/python/src/call/loans.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// Of the device's memory, for arrays that only Davit still holds.
constexpr uint64_t kShareForLoans = 16;

uintptr_t StreamOfLane(const Lane& lane) {
  const auto stream = reinterpret_cast<uintptr_t>(lane.queue().stream());
  return stream == dlpack::kLegacyStream ? 0 : stream;
}

}  // namespace

QueuedCall::QueuedCall(Call& call)
    : call_(call), device_(*call.signature.device), lane_(call.launcher.lane) {
  NoteStreams();
  if (!lane_) ChooseLane();
  if (call_.is_repeat) return;
  call_.ExportTo(*lane_);
  call_.Check();
}

// The first library that has a current stream gives the lane, unless a queue was named.
void QueuedCall::NoteStreams() {
  const Producer* asked = nullptr;
  for (const Operand& operand : call_.operands) {
    if (operand.place != Operand::Place::kCuda || operand.producer == asked) continue;
    has_foreign_arrays_ = true;
    if (!operand.producer->has_current_stream()) {
      const auto slot = static_cast<size_t>(&operand - call_.operands.data());
      writes_unordered_array_ |= call_.signature.slots[slot].is_written;
      continue;
    }
    asked = operand.producer;
    const ForeignStream stream = asked->CurrentStream(call_.signature.cuda_ordinal);
    if (!lane_ && stream.handle != dlpack::kPerThreadStream) {
      lane_ = device_.interop().LaneOf(device_.raw(), stream.handle, stream.owner);
    } else if (!lane_ || stream.handle != StreamOfLane(*lane_)) {
      other_streams_.push_back(stream.handle);
    }
  }
}

// A davit.Array stays with the library's stream that last used it.
void QueuedCall::ChooseLane() {
  for (const Operand& operand : call_.operands) {
    if (operand.place != Operand::Place::kDavit) continue;
    const Allocation& memory = *operand.buffer->memory;
    if (!memory.is_ordered || !device_.interop().IsForeign(memory.last_use.lane)) continue;
    lane_ = memory.last_use.lane;
    return;
  }
  lane_ = device_.default_lane();
}

void QueuedCall::AddOutput(const Blank& blank) {
  Buffer made = [&] {
    const Unlocked unlocked;
    return device_.raw().create_buffer(blank.bytes);
  }();
  const PyBuffer buffer = PyBuffer::Whole(call_.signature.device_object, std::move(made));
  const nb::object& dtype = call_.signature.slots[blank.slot].dtype;
  call_.operands[blank.slot].Describe(call_.signature.array_type(buffer, blank.shape, dtype));
  DavitCommand& fill = call_.commands.emplace_back(detail::blank<DavitCommand>());
  fill.kind = DAVIT_COMMAND_FILL;
  fill.target = buffer.range();
  fill.pattern_bytes = blank.bytes % 4 == 0 ? 4 : 1;
}

DavitBufferRange QueuedCall::RangeOf(size_t slot) {
  Operand& operand = call_.operands[slot];
  if (operand.place == Operand::Place::kDavit) {
    call_.used.push_back(operand.buffer->memory.get());
    return operand.buffer->range();
  }
  if (operand.bytes == 0) return {};
  std::shared_ptr<const Buffer>& import = operand.import;
  if (!import || import->address() != operand.address || import->size() < operand.bytes) {
    try {
      import = device_.interop().Import(device_.raw(), operand.address, operand.bytes);
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      call_.Fail(PyExc_ValueError, slot, std::string("cannot be shared: ") + error.what());
    }
  }
  return import->range(0, operand.bytes);
}

void QueuedCall::OrderOtherStreams(const Lane& lane, bool is_before) const {
  for (const uintptr_t other : other_streams_) {
    const uintptr_t own = StreamOfLane(lane);
    Imported("davit._cuda", "order_streams")(call_.signature.cuda_ordinal, is_before ? other : own,
                                             is_before ? own : other);
  }
}

void QueuedCall::Lend(const Mark& mark) {
  Loans& loans = Loans::Get();
  loans.AddOperands(mark, call_.operands);
  if (!other_streams_.empty()) OrderOtherStreams(*mark.lane, /*is_before=*/false);
  loans.WakeCollector();
  // DLPack has no way to order such a library's later work after the launch.
  if (writes_unordered_array_ && !call_.launcher.lane) mark.Wait();
  loans.Limit(device_.raw().info().memory_bytes / kShareForLoans);
}

void QueuedCall::WriteCommands() {
  for (const Blank& blank : call_.blanks) AddOutput(blank);
  for (size_t slot = 0; slot < call_.operands.size(); ++slot) call_.ranges.push_back(RangeOf(slot));
  DavitCommand& command = call_.commands.emplace_back(detail::blank<DavitCommand>());
  command.kind = DAVIT_COMMAND_DISPATCH;
  command.pipeline = call_.signature.pipeline->handle();
  command.launch = &call_.launch;
  command.bindings = call_.ranges.data();
  command.binding_count = static_cast<uint32_t>(call_.ranges.size());
  if (const std::optional<PyBuffer>& grid = call_.launcher.indirect_grid) {
    command.kind = DAVIT_COMMAND_DISPATCH_INDIRECT;
    command.source = grid->range();
    call_.used.push_back(grid->memory.get());
  }
  // Davit's own memory may be another buffer at the same address next time. An import is not.
  call_.has_lasting_commands = call_.used.empty();
}

void QueuedCall::Submit() {
  if (!call_.has_lasting_commands) WriteCommands();
  if (!other_streams_.empty()) OrderOtherStreams(*lane_, /*is_before=*/true);
  const DavitTicket ticket = lane_->Enqueue(call_.commands, call_.used);
  if (has_foreign_arrays_) Lend({std::move(lane_), ticket});
}

}  // namespace davit::python
