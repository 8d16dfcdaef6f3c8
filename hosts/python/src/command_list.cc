#include "hosts/python/src/command_list.h"

#include <algorithm>
#include <string>
#include <utility>

#include "hosts/python/src/device.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/queue.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

using Allocations = std::vector<std::shared_ptr<Allocation>>;

struct PyPrepared {
  // Each once, so that a replay's cost does not grow with its commands.
  const Allocations& DistinctMemory() {
    if (distinct.empty()) {
      for (const Allocations& each : memory)
        distinct.insert(distinct.end(), each.begin(), each.end());
      std::ranges::sort(distinct, {}, &std::shared_ptr<Allocation>::get);
      distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    }
    return distinct;
  }

  PreparedList list;
  std::vector<Allocations> memory{};  // By command.
  Allocations distinct{};             // Emptied by an update.
};

// One command, with all that it points to. It never changes, so it is read without the GIL.
struct PyCommand {
  struct Launched {
    RecordedLaunch recorded;
    DavitLaunchPlan launch{};
    std::vector<DavitBufferRange> bindings{};
  };

  explicit PyCommand(DavitCommandKind kind) { raw.kind = kind; }
  PyCommand(PyCommand&&) = default;

  DavitBufferRange Use(const PyBuffer& buffer) {
    if (!buffer.memory) return {};
    memory.push_back(buffer.memory);
    return buffer.range();
  }

  DavitCommand raw = detail::blank<DavitCommand>();
  Allocations memory;
  std::unique_ptr<Launched> launched;
  nb::object prepared;  // Of a replay.
};

PyCommand LaunchCommand(const RecordedLaunch& given) {
  PyCommand command(DAVIT_COMMAND_DISPATCH);
  command.launched = std::make_unique<PyCommand::Launched>(PyCommand::Launched{given});
  auto& [recorded, raw_launch, bindings] = *command.launched;
  raw_launch = recorded.launch.raw();
  for (const PyBuffer& buffer : recorded.bindings) bindings.push_back(command.Use(buffer));
  command.raw.pipeline = recorded.pipeline;
  command.raw.launch = &raw_launch;
  command.raw.bindings = bindings.data();
  command.raw.binding_count = static_cast<uint32_t>(bindings.size());
  if (recorded.grid) {
    command.raw.kind = DAVIT_COMMAND_DISPATCH_INDIRECT;
    command.raw.source = command.Use(*recorded.grid);
  }
  return command;
}

PyCommand CommandOnTarget(DavitCommandKind kind, const PyBuffer& target) {
  PyCommand command(kind);
  command.raw.target = command.Use(target);
  return command;
}

PyCommand CopyCommand(const PyBuffer& source, const PyBuffer& target) {
  PyCommand command = CommandOnTarget(DAVIT_COMMAND_COPY, target);
  command.raw.source = command.Use(source);
  return command;
}

PyCommand FillCommand(const PyBuffer& target, uint32_t pattern, uint32_t pattern_bytes) {
  PyCommand command = CommandOnTarget(DAVIT_COMMAND_FILL, target);
  command.raw.pattern = pattern;
  command.raw.pattern_bytes = pattern_bytes;
  return command;
}

PyCommand ReplayCommand(nb::handle_t<PyPrepared> prepared) {
  PyCommand command(DAVIT_COMMAND_REPLAY);
  command.raw.list = nb::cast<const PyPrepared&>(prepared).list.handle();
  command.prepared = nb::borrow(prepared);
  return command;
}

// Lists come as tuples, which no other thread can change.
std::vector<DavitCommand> RawCommandsOf(const nb::tuple& commands) {
  std::vector<DavitCommand> raw;
  raw.reserve(commands.size());
  for (const nb::handle each : commands) raw.push_back(nb::cast<const PyCommand&>(each).raw);
  return raw;
}

// Owned, since another thread may update a prepared list meanwhile.
Allocations MemoryOfCommands(const nb::tuple& commands) {
  Allocations all;
  const auto add = [&](const Allocations& more) {
    all.insert(all.end(), more.begin(), more.end());
  };
  for (const nb::handle each : commands) {
    const auto& command = nb::cast<const PyCommand&>(each);
    add(command.memory);
    if (command.prepared) add(nb::cast<PyPrepared&>(command.prepared).DistinctMemory());
  }
  return all;
}

PyTicket SubmitCommands(const PyQueue& queue, const nb::tuple& commands, const nb::tuple& after,
                        nb::handle label) {
  std::vector<DavitWait> waits;
  for (const nb::handle ticket : after) {
    if (!nb::isinstance<PyTicket>(ticket)) {
      Raise(PyExc_TypeError, "work can only follow a davit.Ticket, not " + TypeName(ticket));
    }
    waits.push_back(nb::cast<const PyTicket&>(ticket).mark.ticket());
  }
  const std::string name = StringFrom(label, "label");
  const Allocations memory = MemoryOfCommands(commands);
  std::vector<Allocation*> used(memory.size());
  std::ranges::transform(memory, used.begin(), &std::shared_ptr<Allocation>::get);
  return {queue.device, OnDevice(queue.device, [&] {
            return queue.lane->Submit(RawCommandsOf(commands), used, waits,
                                      detail::unless_empty(name));
          })};
}

PyPrepared PrepareCommands(const PyDevice& device, const nb::tuple& commands, nb::handle label) {
  const std::string name = StringFrom(label, "label");
  const std::vector<DavitCommand> raw = RawCommandsOf(commands);
  const DavitListDesc desc = {.size = sizeof(DavitListDesc),
                              .command_count = static_cast<uint32_t>(raw.size()),
                              .command_stride = sizeof(DavitCommand),
                              .commands = raw.data(),
                              .label = detail::unless_empty(name)};
  DavitList list = nullptr;
  WithoutGil([&] { check(detail::api().list_prepare(device.raw().handle(), &desc, &list)); });
  PyPrepared prepared{PreparedList(list)};
  for (const nb::handle each : commands) {
    prepared.memory.push_back(nb::cast<const PyCommand&>(each).memory);
  }
  return prepared;
}

DavitListUpdate UpdateTo(uint32_t index, const DavitCommand& command) {
  DavitListUpdate update = {.size = sizeof(DavitListUpdate), .index = index};
  const bool has_source =
      command.kind == DAVIT_COMMAND_COPY || command.kind == DAVIT_COMMAND_DISPATCH_INDIRECT;
  if (has_source) update.source = &command.source;
  if (command.launch == nullptr) update.target = &command.target;
  update.launch = command.launch;
  update.bindings = command.bindings;
  update.binding_count = command.binding_count;
  return update;
}

// What libdavit would keep as it was, whatever the update said.
bool CanBecome(const PyCommand& old, const PyCommand& wanted) {
  return old.raw.kind == wanted.raw.kind && old.raw.pipeline == wanted.raw.pipeline &&
         old.raw.pattern == wanted.raw.pattern && old.raw.pattern_bytes == wanted.raw.pattern_bytes;
}

// `changes` maps indices to commands, and is the caller's own.
void UpdatePrepared(PyPrepared& prepared, const nb::dict& changes) {
  std::vector<DavitListUpdate> updates;
  for (const auto& [index, command] : changes) {
    updates.push_back(UpdateTo(nb::cast<uint32_t>(index), nb::cast<const PyCommand&>(command).raw));
  }
  WithoutGil([&] {
    check(detail::api().list_update(prepared.list.handle(), updates.data(),
                                    static_cast<uint32_t>(updates.size()), sizeof(updates[0])));
  });
  for (const auto& [index, command] : changes) {
    // The old memory goes last, since its owners may run any Python code.
    const Allocations stale = std::exchange(prepared.distinct, {});
    Allocations memory = nb::cast<const PyCommand&>(command).memory;
    prepared.memory.at(nb::cast<size_t>(index)).swap(memory);
  }
}

}  // namespace

void DefineCommandLists(nb::module_& module) {
  const nb::class_<RecordedLaunch> recorded(module, "RecordedLaunch", nb::is_final());
  nb::class_<PyPrepared>(module, "Prepared", nb::is_final()).def("update", UpdatePrepared);
  nb::class_<PyCommand>(module, "Command", nb::is_final())
      .def_static("launch", LaunchCommand)
      .def_static("copy", CopyCommand)
      .def_static("fill", FillCommand)
      .def_static("timestamp",
                  [](const PyBuffer& to) { return CommandOnTarget(DAVIT_COMMAND_TIMESTAMP, to); })
      .def_static("replay", ReplayCommand)
      .def("can_become", CanBecome);
  module.def("submit", SubmitCommands);
  module.def("prepare", PrepareCommands);
}

}  // namespace davit::python
