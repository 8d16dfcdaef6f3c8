#include "hosts/python/src/call/call.h"

#include <algorithm>
#include <utility>

#include "hosts/python/src/call/extent.h"
#include "hosts/python/src/call/parameters.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

using Place = Operand::Place;

std::string Counted(uint64_t count, const char* noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

std::string ContentsOf(const Binding& binding) {
  if (binding.element_size == 0) return Counted(binding.fixed_bytes, "byte");
  const std::string fixed =
      binding.fixed_bytes == 0 ? "" : Counted(binding.fixed_bytes, "byte") + " and then ";
  const std::string count =
      binding.element_count == 0 ? "whole elements" : Counted(binding.element_count, "element");
  return fixed + count + " of " + Counted(binding.element_size, "byte");
}

bool HoldsWholeElements(const Binding& binding, uint64_t bytes) {
  if (bytes < binding.fixed_bytes) return false;
  const uint64_t rest = bytes - binding.fixed_bytes;
  if (binding.element_size == 0) {
    return rest == 0 || (binding.role == Role::kUniform && rest <= -binding.fixed_bytes % 16);
  }
  if (binding.element_count != 0) return rest == binding.element_count * binding.element_size;
  return rest % binding.element_size == 0;
}

// Whether the last axes make up one element, or each row is a run of whole ones.
bool AxesFitElements(const Operand& operand, uint64_t element_bytes) {
  uint64_t bytes = operand.item_bytes;
  if (operand.shape.size() < 2 || bytes % element_bytes == 0) return true;
  for (size_t axis = operand.shape.size(); axis-- > 0;) {
    const bool is_row = bytes == operand.item_bytes;
    bytes *= static_cast<uint64_t>(operand.shape[axis]);
    if (bytes == element_bytes || (is_row && bytes % element_bytes == 0)) return true;
  }
  return false;
}

}  // namespace

Call::Call(const Launcher& owner)
    : launcher(owner),
      signature(*owner.signature),
      operands(signature.slots.size()),
      values_(signature.argument_count()),
      parameters_(signature.pipeline->plan().parameter_bytes) {}

void Call::Bind(const Arguments& arguments, std::optional<size_t> item) {
  item_ = item;
  Match(arguments);
  // A shape serves to check elements of several parts, and to give one to an output left out.
  const bool needs_shapes =
      std::ranges::any_of(std::span(values_).first(operands.size()),
                          [](PyObject* value) { return !value || value == Py_None; });
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    if (values_[slot] == nullptr) continue;
    Describe(slot, values_[slot], needs_shapes || signature.slots[slot].has_parts());
  }
  size_t index = operands.size();
  for (const Parameter& parameter : signature.pipeline->plan().parameters) {
    if (const auto refusal = PackParameter(parameter, values_[index], parameters_)) {
      Fail(refusal->type, index, refusal->reason);
    }
    ++index;
  }
  is_repeat = checked_ && std::equal(checked_->begin(), checked_->end(), operands.begin());
  if (!is_repeat) ChoosePlace();
}

void Call::Match(const Arguments& arguments) {
  std::ranges::fill(values_, nullptr);
  if (arguments.positional_count > signature.positions.size()) {
    FailWithUsage(signature.is_native
                      ? "got " + Counted(arguments.positional_count, "positional argument")
                      : "a shader's arguments go by name");
  }
  PyObject* const* value = arguments.values;
  for (size_t position = 0; position < arguments.positional_count; ++position) {
    values_[signature.positions[position]] = *value++;
  }
  size_t next = 0;  // Keywords tend to come in the kernel's order.
  for (PyObject* const keyword : arguments.keywords) {
    const bool is_next = next < values_.size() && signature.labels[next].ptr() == keyword;
    const size_t index = is_next ? next : signature.IndexOf(keyword);
    next = index + 1;
    if (index == values_.size()) {
      FailWithUsage(std::string("there is no argument ") + nb::repr(keyword).c_str());
    }
    Take(index, *value++);
  }
  if (static_cast<size_t>(value - arguments.values) != values_.size()) CheckNoneIsMissing();
}

void Call::CheckNoneIsMissing() const {
  std::string missing;
  for (size_t index = 0; index < values_.size(); ++index) {
    if (values_[index] != nullptr) continue;
    if (index < operands.size() && signature.slots[index].is_optional) continue;
    missing += (missing.empty() ? "" : ", ") + NameOf(index);
  }
  if (!missing.empty()) FailWithUsage("the call lacks " + missing);
}

void Call::Take(size_t index, PyObject* value) {
  if (values_[index] != nullptr) {
    const bool is_block = !signature.is_native && index < operands.size();
    Fail(PyExc_TypeError, index,
         is_block ? "is given twice; a block is one array, which each member's name stands for"
                  : "is given twice");
  }
  values_[index] = value;
}

[[gnu::always_inline]] inline void Call::Describe(size_t slot, nb::handle value, bool needs_shape) {
  Operand& operand = operands[slot];
  if (value.is_none() && signature.is_native) {
    operand.place = Place::kNull;
    return;
  }
  if (value.is_none() && signature.slots[slot].is_optional) return;
  bool is_array = false;
  try {
    is_array = operand.Describe(value, needs_shape);
  } catch (nb::python_error& cause) {
    FailToRead(slot, cause);
  }
  if (!is_array) FailAsNoArray(slot, value);
  const bool is_on_own_gpu = operand.place == Place::kCuda && operand.ordinal >= 0 &&
                             operand.ordinal == signature.cuda_ordinal;
  if (!is_on_own_gpu) CheckDevice(slot);
}

void Call::CheckDevice(size_t slot) const {
  const Operand& operand = operands[slot];
  if (operand.place == Place::kDavit && !operand.buffer->device.is(signature.device_object)) {
    Fail(PyExc_ValueError, slot, "belongs to another davit.Device than the kernel's");
  }
  if (operand.place == Place::kElsewhere) {
    Fail(PyExc_ValueError, slot, "is neither in host memory nor on a CUDA device; move it to one");
  }
  if (operand.place != Place::kCuda) return;
  if (signature.cuda_ordinal < 0) {
    Fail(PyExc_ValueError, slot,
         "is on a CUDA device, but the kernel's backend is " +
             signature.device->raw().backend().info().name +
             "; move it to the host, or use davit.open(\"cuda\")");
  }
  if (operand.ordinal >= 0 && operand.ordinal != signature.cuda_ordinal) {
    Fail(PyExc_ValueError, slot,
         "is on CUDA device " + std::to_string(operand.ordinal) + ", but the kernel is on device " +
             std::to_string(signature.cuda_ordinal) + "; move it there");
  }
}

void Call::ChoosePlace() {
  std::optional<size_t> on_host;
  std::optional<size_t> on_device;
  bool has_state = false;
  for (size_t slot = operands.size(); slot-- > 0;) {
    const Operand& operand = operands[slot];
    const bool is_persistent = signature.slots[slot].binding.role == Role::kPersistent;
    if (is_persistent && operand.place == Place::kHost) {
      Fail(PyExc_ValueError, slot, "is persistent, so it stays on the device; use Device.array");
    }
    if (is_persistent && operand.place == Place::kDavit) {
      has_state = true;
    } else if (operand.is_on_device()) {
      on_device = slot;
    } else if (operand.place == Place::kHost) {
      on_host = slot;
    }
  }
  const bool needs_queue = launcher.lane != nullptr || launcher.indirect_grid.has_value();
  is_queued = on_device || needs_queue || (has_state && !on_host);
  if (!is_queued || !on_host) return;
  const std::string other = on_device ? NameOf(*on_device) + " is on the device"
                                      : "the launch has a queue or an indirect grid";
  Fail(PyExc_ValueError, *on_host,
       "is in host memory, but " + other + "; put it on the device, as with Device.array");
}

void Call::ExportTo(const Lane& lane) {
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    if (!operands[slot].is_deferred) continue;
    try {
      operands[slot].Export(reinterpret_cast<uintptr_t>(lane.queue().stream()));
    } catch (nb::python_error& cause) {
      FailToRead(slot, cause);
    }
    CheckDevice(slot);
  }
}

void Call::Check() {
  if (is_repeat) return;
  has_lasting_commands = false;
  ranges.clear();
  commands.clear();
  std::vector<Layout> layouts =
      std::exchange(checked_, std::nullopt).value_or(std::vector<Layout>());
  blanks.clear();
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    const Operand& operand = operands[slot];
    if (operand.place == Place::kAbsent || operand.place == Place::kNull) continue;
    if (operand.is_typed) CheckType(slot);
    CheckLayout(slot);
    if (operand.is_typed) CheckElements(slot);
    if (operand.is_typed) CheckSize(slot);
  }
  launch = launcher.plan.raw();
  launch.parameters = {parameters_.data(), parameters_.size()};
  SettleExtent(*this);
  layouts.assign(operands.begin(), operands.end());
  checked_ = std::move(layouts);
}

void Call::CheckType(size_t slot) const {
  const ItemType given = operands[slot].type;
  const ItemType wanted = signature.slots[slot].type;
  if (given == wanted) return;
  if (given.code == ItemType::kObjects) {
    Fail(PyExc_TypeError, slot, "holds Python objects, which no kernel can read");
  }
  if (given.code == ItemType::kSwapped) {
    Fail(PyExc_TypeError, slot,
         "is not in the machine's byte order; use array.astype(array.dtype.newbyteorder(\"=\"))");
  }
  // A plan gives a pointer to bool as one to bytes.
  const bool is_flags = signature.is_native && given.code == ItemType::kBool &&
                        wanted == ItemType{ItemType::kUint, 8};
  if (wanted.code == ItemType::kOther || is_flags) return;
  Fail(PyExc_TypeError, slot,
       "holds " + given.Name() + ", but the kernel takes " + wanted.Name() +
           "; convert it, or pass a view of that type if its bits are what you mean");
}

void Call::CheckLayout(size_t slot) const {
  const Operand& operand = operands[slot];
  const Slot& wanted = signature.slots[slot];
  if (!operand.is_contiguous) {
    Fail(PyExc_ValueError, slot,
         "is not C-contiguous; copy it first, as with ascontiguousarray() or contiguous()");
  }
  if (wanted.is_written && !operand.is_writable) {
    Fail(PyExc_ValueError, slot,
         std::string("is read-only, but the kernel writes it; pass a writable copy") +
             (wanted.is_optional ? ", or leave it out" : ""));
  }
  // Host arrays are copied to the device, so only their scalars need be aligned.
  const uint64_t alignment =
      operand.is_on_device() ? wanted.alignment : std::max(wanted.type.bits / 8U, 1U);
  if (operand.bytes != 0 && operand.address % alignment != 0) {
    Fail(PyExc_ValueError, slot,
         "is not aligned to " + Counted(alignment, "byte") + "; pass a copy of it");
  }
}

// The bytes may add up by chance: four rows of three floats are as long as three vec3.
void Call::CheckElements(size_t slot) const {
  const Operand& operand = operands[slot];
  const Slot& wanted = signature.slots[slot];
  const bool is_record = operand.item_bytes > 1 && 8 * operand.item_bytes != operand.type.bits;
  if (!is_record && !wanted.has_parts()) return;
  const uint64_t element_bytes = wanted.binding.element_size;
  const bool is_opaque = wanted.type.code == ItemType::kOther && element_bytes == 1;
  if (wanted.is_guessed || is_opaque || element_bytes == 0 || wanted.binding.fixed_bytes != 0) {
    return;
  }
  if (is_record && operand.item_bytes != element_bytes) {
    Fail(PyExc_TypeError, slot,
         "holds records of " + Counted(operand.item_bytes, "byte") +
             ", but the kernel's elements have " + std::to_string(element_bytes) +
             "; give the dtype the kernel's padding, or pass a view of plain numbers");
  }
  if (AxesFitElements(operand, element_bytes)) return;
  const nb::object shape = TupleOf(operand.shape, [](int64_t length) { return length; });
  const bool is_whole = element_bytes % operand.item_bytes == 0;
  Fail(PyExc_ValueError, slot,
       std::string("has shape ") + nb::repr(shape).c_str() +
           ", but each of the kernel's elements takes " +
           (is_whole ? Counted(element_bytes / operand.item_bytes, "item")
                     : Counted(element_bytes, "byte")) +
           " with any padding; make its last axis that long, or flatten it");
}

void Call::CheckSize(size_t slot) const {
  const Slot& wanted = signature.slots[slot];
  const uint64_t bytes = operands[slot].bytes;
  if (wanted.is_guessed || HoldsWholeElements(wanted.binding, bytes)) return;
  Fail(PyExc_ValueError, slot,
       "has " + Counted(bytes, "byte") + ", but the kernel takes " + ContentsOf(wanted.binding));
}

nb::object Call::Result() const {
  if (signature.written.empty()) return nb::none();
  const auto array_of = [&](size_t slot) -> nb::object {
    return operands[slot].object.is_valid() ? operands[slot].object : nb::none();
  };
  if (signature.written.size() == 1) return array_of(signature.written.front());
  nb::list arrays;
  for (const size_t slot : signature.written) arrays.append(array_of(slot));
  return signature.description.attr("outputs")(arrays);
}

void Call::Clear() {
  for (Operand& operand : operands) operand.Clear();
  if (has_lasting_commands) return;
  ranges.clear();
  used.clear();
  commands.clear();
}

std::string Call::NameOf(size_t index) const { return nb::repr(signature.labels[index]).c_str(); }

void Call::Fail(PyObject* type, const std::string& reason) const {
  const std::string item = item_ ? "item " + std::to_string(*item_) + " of the batch: " : "";
  Raise(type, signature.name + ": " + item + reason);
}

void Call::Fail(PyObject* type, size_t index, const std::string& reason) const {
  Fail(type, "argument " + NameOf(index) + " " + reason);
}

void Call::FailAsNoArray(size_t slot, nb::handle value) const {
  Fail(PyExc_TypeError, slot,
       "takes an array, not " + TypeName(value) + "; make one, as with numpy.array(values, \"" +
           nb::str(signature.slots[slot].dtype).c_str() + "\")");
}

void Call::FailWithUsage(const std::string& reason) const {
  const nb::object usage = signature.description.attr("usage")();
  Fail(PyExc_TypeError, reason + "; the kernel takes " + StringFrom(usage, "the usage"));
}

void Call::FailToRead(size_t slot, nb::python_error& cause) const {
  if (!cause.matches(PyExc_Exception)) throw std::move(cause);
  try {
    Fail(PyExc_ValueError, slot,
         std::string("cannot be shared: ") + nb::str(cause.value()).c_str());
  } catch (const nb::python_error& failure) {
    PyException_SetCause(failure.value().ptr(), cause.value().inc_ref().ptr());
    throw;
  }
}

}  // namespace davit::python
