#include "compiler/spirv/reflection.h"

#include <algorithm>
#include <numeric>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/checked.h"

namespace davit::spirv {
namespace {

using Binding = compiler::Interface::Binding;
using Parameter = compiler::Interface::Parameter;

// The first name given is the binding's own. glslang's HLSL reader makes up some with an @.
void AddName(Binding& binding, const std::string& name) {
  if (name.empty() || name[0] == '@' || absl::StrContains(name, ' ')) return;
  if (binding.name.empty()) {
    binding.name = name;
  } else if (name != binding.name && std::ranges::count(binding.aliases, name) == 0) {
    binding.aliases.push_back(name);
  }
}

void ListParameters(const Binary& binary, const View& view, const std::string& name,
                    uint64_t offset, std::vector<Parameter>& parameters) {
  const DataType& type = *view.type;
  if (type.scalars == 0) return;
  if (type.is(DataType::Kind::kStruct)) {
    for (uint32_t index = 0; index < type.length; ++index) {
      std::string member = binary.Name(type.id, index);
      if (member.empty()) member = absl::StrCat(index);
      ListParameters(binary, view.Member(index),
                     absl::StrCat(name, name.empty() ? "" : ".", member),
                     offset + view.MemberOffset(index), parameters);
    }
  } else if (type.depth > 1) {
    for (uint64_t index = 0; index < type.length; ++index) {
      ListParameters(binary, view.Element(), absl::StrCat(name, "[", index, "]"),
                     offset + index * view.ElementStride(), parameters);
    }
  } else {
    const uint64_t stride = type.depth == 0 ? type.packed_bytes : view.ElementStride();
    parameters.push_back({.name = name,
                          .scalar_type = type.common_scalar_type.value_or(DAVIT_TYPE_MIXED),
                          .offset = static_cast<uint32_t>(offset),
                          .count = static_cast<uint32_t>(type.length),
                          .stride = static_cast<uint32_t>(stride)});
  }
}

}  // namespace

Binding DescribeBuffer(const Binary& binary, Id variable, const DataType& block, bool uniform) {
  Binding binding;
  binding.set = binary.Decoration(variable, spv::Decoration::DescriptorSet).value_or(0);
  binding.binding = binary.Decoration(variable, spv::Decoration::Binding).value_or(0);
  binding.uniform = uniform;
  binding.scalar_type = block.common_scalar_type.value_or(DAVIT_TYPE_MIXED);

  // The name that the kernel's own statements use, where there is just one.
  AddName(binding, binary.Name(variable));
  if (block.length == 1) AddName(binding, binary.Name(block.id, 0));
  AddName(binding, binary.Name(block.id));

  const View view = {.type = &block, .decorated = true};
  binding.fixed_bytes = view.Extent();
  bool members_write_only = true;
  for (uint32_t index = 0; index < block.length; ++index) {
    AddName(binding, binary.Name(block.id, index));
    if (!binary.Decoration(block.id, spv::Decoration::NonReadable, index))
      members_write_only = false;
    if (block.members[index].type->is(DataType::Kind::kRuntimeArray)) {
      binding.element_size = view.Member(index).ElementStride();
    } else if (!uniform && block.members[index].type->is(DataType::Kind::kArray)) {
      // A host's array has the last element's padding too: 64 bytes for four of vec3, not 60.
      const uint64_t bytes =
          SaturatingMultiply(block.members[index].type->length, view.Member(index).ElementStride());
      binding.fixed_bytes =
          std::max(binding.fixed_bytes, SaturatingAdd(view.MemberOffset(index), bytes));
    }
  }
  binding.declared_write_only =
      members_write_only || binary.Decoration(variable, spv::Decoration::NonReadable);
  return binding;
}

void MergeAlias(Binding& binding, const Binding& alias) {
  AddName(binding, alias.name);
  for (const std::string& name : alias.aliases) AddName(binding, name);
  binding.uniform = binding.uniform && alias.uniform;
  binding.declared_write_only = binding.declared_write_only && alias.declared_write_only;
  if (binding.scalar_type != alias.scalar_type) binding.scalar_type = DAVIT_TYPE_MIXED;

  const auto [low, high] = std::minmax({binding.fixed_bytes, alias.fixed_bytes});
  if (binding.element_size != 0 && alias.element_size != 0) {
    binding.element_size = std::gcd(std::gcd(binding.element_size, alias.element_size), high - low);
    binding.fixed_bytes = low;
  } else if (alias.element_size != 0) {
    binding.element_size = alias.element_size;
    binding.fixed_bytes = alias.fixed_bytes;
  } else if (binding.element_size == 0) {
    binding.fixed_bytes = high;
  }
}

std::vector<Parameter> DescribeParameters(const Binary& binary, const DataType& block) {
  std::vector<Parameter> parameters;
  ListParameters(binary, {.type = &block, .decorated = true}, "", 0, parameters);
  return parameters;
}

}  // namespace davit::spirv
