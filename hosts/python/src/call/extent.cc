#include "hosts/python/src/call/extent.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

bool IsMeasurable(const Call& call, size_t slot) {
  const Operand& operand = call.operands[slot];
  return call.signature.slots[slot].has_elements() &&
         (operand.place == Operand::Place::kHost || operand.is_on_device());
}

uint64_t ElementsOf(const Call& call, size_t slot) {
  const Operand& operand = call.operands[slot];
  const Slot& wanted = call.signature.slots[slot];
  if (wanted.is_guessed && operand.is_typed) return operand.items();
  const Binding& binding = wanted.binding;
  return (operand.bytes - std::min(operand.bytes, binding.fixed_bytes)) / binding.element_size;
}

bool IsOnlyWritten(const Binding& binding) { return binding.role == Role::kOutput; }

// The first input that the kernel touches, or else the first input, or else the first output.
std::optional<size_t> SourceOfCount(const Call& call) {
  std::optional<size_t> best;
  int best_rank = 3;
  for (size_t slot = 0; slot < call.operands.size() && best_rank != 0; ++slot) {
    if (!IsMeasurable(call, slot)) continue;
    const Binding& binding = call.signature.slots[slot].binding;
    const int input_rank = binding.reads || binding.writes ? 0 : 1;
    const int rank = takes_input(binding.role) ? input_rank : 2;
    if (rank >= best_rank) continue;
    best = slot;
    best_rank = rank;
  }
  return best;
}

void CheckOutputsAreCovered(const Call& call, size_t source, uint64_t count) {
  for (size_t slot = 0; slot < call.operands.size(); ++slot) {
    if (!IsOnlyWritten(call.signature.slots[slot].binding) || !IsMeasurable(call, slot)) continue;
    if (ElementsOf(call, slot) <= count) continue;
    call.Fail(PyExc_ValueError, slot,
              "has " + std::to_string(ElementsOf(call, slot)) + " elements, but " +
                  call.NameOf(source) + " has " + std::to_string(count) +
                  ", so the size of the launch is not known; give it, as in kernel.over(count)");
  }
}

void CheckInputsAgree(const Call& call, size_t source, size_t output) {
  const Operand& first = call.operands[source];
  for (size_t slot = 0; slot < call.operands.size(); ++slot) {
    const Slot& wanted = call.signature.slots[slot];
    if (!takes_input(wanted.binding.role) || !IsMeasurable(call, slot)) continue;
    const std::vector<int64_t>& shape = call.operands[slot].shape;
    const bool is_comparable =
        shape.size() > 1 && first.shape.size() > 1 && call.operands[slot].items() == first.items();
    if (ElementsOf(call, slot) == ElementsOf(call, source) &&
        (!is_comparable || shape == first.shape)) {
      continue;
    }
    call.Fail(PyExc_ValueError,
              call.NameOf(source) + " and " + call.NameOf(slot) +
                  " differ in length or shape, so the size of " + call.NameOf(output) +
                  " is not known; pass an array for it, or give it, as in kernel.over(count)");
  }
}

uint64_t CheckedProduct(const Call& call, uint64_t left, uint64_t right) {
  constexpr uint64_t kMost = uint64_t{1} << 62;
  if (right == 0 || left <= kMost / right) return left * right;
  call.Fail(PyExc_ValueError, "an output for so large a launch would not fit in any memory");
}

uint64_t InvocationsOf(const Call& call) {
  const auto& fixed = call.signature.pipeline->plan().workgroup_size;
  uint64_t invocations = 1;
  for (size_t axis = 0; axis < fixed.size(); ++axis) {
    const uint32_t size = std::max(fixed[axis], call.launch.workgroup_size[axis]);
    invocations =
        CheckedProduct(call, CheckedProduct(call, invocations, call.launch.grid[axis]), size);
  }
  return invocations;
}

// The axes of the source that count its elements, if it has `count` and keeps them apart.
std::optional<std::span<const int64_t>> ElementAxesOf(const Call& call, size_t source,
                                                      uint64_t count) {
  const Operand& operand = call.operands[source];
  if (!operand.is_typed || ElementsOf(call, source) != count) return std::nullopt;
  std::span<const int64_t> axes = operand.shape;
  uint64_t items = operand.items();
  while (items > count && !axes.empty()) {
    items /= static_cast<uint64_t>(axes.back());
    axes = axes.first(axes.size() - 1);
  }
  return items == count ? std::optional(axes) : std::nullopt;
}

nb::object ShapeOfBlank(const Call& call, const Blank& blank, uint64_t count,
                        std::optional<size_t> source) {
  const Slot& slot = call.signature.slots[blank.slot];
  const uint64_t items = blank.bytes / slot.dtype_bytes;
  if (slot.binding.fixed_bytes != 0 || !slot.has_elements()) return nb::make_tuple(items);
  const auto as_int = [](int64_t length) { return length; };
  const auto axes = source ? ElementAxesOf(call, *source, count) : std::nullopt;
  const bool is_like_source = source && call.operands[*source].items() == items &&
                              ElementsOf(call, *source) == count && call.operands[*source].is_typed;
  if (is_like_source) return TupleOf(call.operands[*source].shape, as_int);
  std::vector<int64_t> shape = {static_cast<int64_t>(count)};
  if (axes) shape.assign(axes->begin(), axes->end());
  const uint64_t lanes = slot.binding.element_size / slot.dtype_bytes;
  if (lanes != 1) shape.push_back(static_cast<int64_t>(lanes));
  return TupleOf(shape, as_int);
}

uint64_t ElementsOfBlank(const Call& call, size_t slot, std::optional<size_t> source) {
  const Binding& binding = call.signature.slots[slot].binding;
  if (binding.element_size == 0) return 0;
  if (binding.element_count != 0) return binding.element_count;
  if (call.launcher.count) return *call.launcher.count;
  if (call.launcher.indirect_grid) {
    call.Fail(PyExc_TypeError, slot,
              "must be given, since an indirect grid does not tell its size");
  }
  if (!source) return InvocationsOf(call);
  CheckInputsAgree(call, *source, slot);
  return ElementsOf(call, *source);
}

void AddBlank(Call& call, size_t slot) {
  const std::optional<size_t> source = SourceOfCount(call);
  const Binding& binding = call.signature.slots[slot].binding;
  const uint64_t count = ElementsOfBlank(call, slot, source);
  Blank blank = {slot, binding.fixed_bytes + CheckedProduct(call, count, binding.element_size), {}};
  blank.shape = ShapeOfBlank(call, blank, count, source);
  call.blanks.push_back(std::move(blank));
}

void SettleCount(Call& call) {
  if (const std::optional<size_t> source = SourceOfCount(call)) {
    call.launch.element_count = ElementsOf(call, *source);
    CheckOutputsAreCovered(call, *source, call.launch.element_count);
  } else if (call.launcher.has_block) {
    std::ranges::fill(call.launch.grid, 1);
  } else {
    call.Fail(PyExc_TypeError,
              "no array tells the size of the launch; give it, as in kernel.over(count) or "
              "kernel.over(grid=...)");
  }
}

}  // namespace

void SettleExtent(Call& call) {
  if (!call.launcher.count && !call.launcher.has_grid) SettleCount(call);
  for (size_t slot = 0; slot < call.operands.size(); ++slot) {
    const bool is_absent = call.operands[slot].place == Operand::Place::kAbsent;
    if (is_absent && gives_output(call.signature.slots[slot].binding.role)) AddBlank(call, slot);
  }
}

}  // namespace davit::python
