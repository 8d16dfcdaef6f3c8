#include "native/ptx/debug_info.h"

#include <algorithm>
#include <cstddef>

#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "native/ptx/dwarf.h"

namespace davit::native {
namespace {

// These bound the work on a file that is made to cost much.
constexpr uint32_t kDeepestType = 64;
constexpr uint64_t kLargestPaddedType = 4096;

struct TypeShape {
  uint64_t bytes = 0;
  uint64_t element_bytes = 0;
  std::vector<bool> padding;  // As in DebugVariable.
};

class DebugTypes {
 public:
  explicit DebugTypes(const dwarf::Entries& entries) : entries_(entries) {}

  const dwarf::Entry& At(uint64_t place) const {
    const auto found = entries_.find(place);
    return found == entries_.end() ? missing_ : found->second;
  }

  // A type that is made of itself has no size there.
  const TypeShape& ShapeOf(uint64_t type, uint32_t depth = 0) {
    const auto [found, is_new] = shapes_.try_emplace(type);
    TypeShape& shape = found->second;
    if (is_new && type != 0 && depth < kDeepestType) shape = Measure(At(type), depth + 1);
    return shape;
  }

  // Through qualifiers and other names. Zero if it is no pointer.
  uint64_t PointeeOf(uint64_t type) const {
    for (uint32_t depth = 0; depth < kDeepestType && At(type).tag != dwarf::kArray; ++depth) {
      if (At(type).tag == dwarf::kPointer) return At(type).type;
      type = At(type).type;
    }
    return 0;
  }

 private:
  TypeShape Measure(const dwarf::Entry& type, uint32_t depth) {
    switch (type.tag) {
      case dwarf::kPointer:
      case dwarf::kReference:
      case dwarf::kMoveReference:
        return {sizeof(uint64_t)};
      case dwarf::kArray:
        return MeasureArray(type, depth);
      case dwarf::kClass:
      case dwarf::kStruct:
      case dwarf::kUnion:
        return {type.bytes, 0, PaddingOf(type, depth)};
      default:
        return type.bytes != 0 ? TypeShape{type.bytes} : ShapeOf(type.type, depth);
    }
  }

  TypeShape MeasureArray(const dwarf::Entry& array, uint32_t depth) {
    TypeShape shape = ShapeOf(array.type, depth);
    if (shape.element_bytes == 0) shape.element_bytes = shape.bytes;
    for (const uint64_t child : array.children) {
      if (At(child).tag != dwarf::kSubrange) continue;
      shape.bytes = SaturatingMultiply(shape.bytes, At(child).count);
    }
    return shape;
  }

  std::vector<bool> PaddingOf(const dwarf::Entry& type, uint32_t depth) {
    if (type.bytes > kLargestPaddedType) return {};
    const bool is_union = type.tag == dwarf::kUnion;
    std::vector<bool> padding(type.bytes, !is_union);
    for (const uint64_t child : type.children) {
      const dwarf::Entry& member = At(child);
      const bool is_part = member.tag == dwarf::kMember || member.tag == dwarf::kInheritance;
      if (!is_part || member.is_declaration || member.is_bit_field) continue;
      const TypeShape& shape = ShapeOf(member.type, depth);
      const uint64_t end = std::min(SaturatingAdd(member.offset, shape.bytes), type.bytes);
      for (uint64_t byte = member.offset; byte < end; ++byte) {
        const bool is_spare = IsPadding(shape.padding, byte - member.offset);
        padding[byte] = is_union ? padding[byte] || is_spare : padding[byte] && is_spare;
      }
      if (is_union) std::fill(padding.begin() + static_cast<ptrdiff_t>(end), padding.end(), true);
    }
    return std::ranges::count(padding, true) == 0 ? std::vector<bool>() : padding;
  }

  const dwarf::Entries& entries_;
  const dwarf::Entry missing_;
  absl::node_hash_map<uint64_t, TypeShape> shapes_;
};

void AddPaddedPointees(const dwarf::Entry& function, DebugTypes& types,
                       std::vector<DebugVariable>& variables) {
  uint32_t position = 0;
  for (const uint64_t child : function.children) {
    const dwarf::Entry& parameter = types.At(child);
    if (parameter.tag != dwarf::kParameter) continue;
    const TypeShape& pointee = types.ShapeOf(types.PointeeOf(parameter.type));
    if (!pointee.padding.empty()) {
      variables.push_back({.name = parameter.name,
                           .symbol = absl::StrCat(function.linkage_name, "_param_", position),
                           .element_bytes = pointee.bytes,
                           .padding = pointee.padding});
    }
    ++position;
  }
}

}  // namespace

std::vector<DebugVariable> ReadDebugVariables(absl::string_view ptx) {
  const dwarf::Entries entries = dwarf::ReadEntries(ptx);
  DebugTypes types(entries);
  std::vector<DebugVariable> variables;
  for (const auto& [place, entry] : entries) {
    if (entry.tag == dwarf::kFunction) AddPaddedPointees(entry, types, variables);
    const bool is_variable = entry.tag == dwarf::kVariable || entry.tag == dwarf::kParameter;
    if (!is_variable || entry.symbol.empty()) continue;
    // A variable of an inlined function has only its location to itself.
    const dwarf::Entry& declared = entry.origin == 0 ? entry : types.At(entry.origin);
    const TypeShape& shape = types.ShapeOf(declared.type);
    variables.push_back({declared.name, std::string(entry.symbol), entry.offset, shape.bytes,
                         shape.element_bytes, shape.padding});
  }
  return variables;
}

DebugRegisters ReadDebugRegisters(absl::string_view ptx) {
  const dwarf::Entries entries = dwarf::ReadEntries(ptx);
  const DebugTypes types(entries);
  DebugRegisters registers;
  uint32_t function = 0;
  for (const auto& [place, entry] : entries) {
    if (entry.tag == dwarf::kFunction && entry.first_line != 0) function = entry.first_line;
    const dwarf::Entry& declared = entry.origin == 0 ? entry : types.At(entry.origin);
    for (const std::string& name : entry.registers)
      registers[function].emplace(name, declared.name);
  }
  return registers;
}

std::vector<DebugCall> ReadDebugCalls(absl::string_view ptx) {
  std::vector<DebugCall> calls;
  for (const auto& [place, entry] : dwarf::ReadEntries(ptx)) {
    if (entry.call.line == 0 || entry.first_line == 0 || entry.first_line >= entry.last_line)
      continue;
    calls.push_back({entry.first_line, entry.last_line, entry.call});
  }
  return calls;
}

}  // namespace davit::native
