#include "compiler/spirv/trail.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "compiler/spirv/pointers.h"

namespace davit::spirv {
namespace {

using Subscript = compiler::Path::Subscript;

void EnterMember(const Binary& binary, const View& view, uint32_t member, Trail& trail) {
  trail.offset = SaturatingAdd(trail.offset, view.MemberOffset(member));
  if (binary.Decoration(view.type->id, spv::Decoration::Volatile, member)) trail.is_volatile = true;
  const std::string name = binary.Name(view.type->id, member);
  // HLSL's compilers make up the one member of a structured buffer.
  if (name.empty() || name.front() == '@' || absl::StartsWith(name, "__member")) return;
  const bool is_first = trail.path.rest.empty() && trail.path.subscripts.empty();
  absl::StrAppend(&trail.path.rest, is_first ? "" : ".", name);
}

Subscript SubscriptInto(const Context& context, const Pointer& pointer, const View& view,
                        const Trail& trail) {
  const DataType& type = *view.type;
  if (pointer.is_buffer_array && trail.indices.empty()) {
    return {.into = Subscript::Into::kBuffers, .length = pointer.objects.size()};
  }
  Subscript subscript = {.offset = trail.offset, .stride = view.ElementStride()};
  if (type.is(DataType::Kind::kRuntimeArray)) return subscript;
  subscript.length =
      type.is(DataType::Kind::kCooperativeMatrix) ? type.tiling.elements() : type.length;
  if (!type.is(DataType::Kind::kArray)) {
    subscript.into = Subscript::Into::kComponents;
  } else if (!pointer.objects.empty() && trail.path.is_placed && trail.indices.empty()) {
    // A plan may leave the length of a whole workgroup array to the launch.
    const ir::Object& object = context.module().objects[pointer.objects[0]];
    if (object.space == ir::Space::kWorkgroup && object.size == view.Extent()) {
      subscript.length.reset();
    }
  }
  return subscript;
}

}  // namespace

std::shared_ptr<const Trail> TrailOfVariable(const Binary& binary, Id variable) {
  Trail trail = {.path = {.rest = binary.Name(variable)},
                 .is_volatile = binary.Decoration(variable, spv::Decoration::Volatile).has_value()};
  if (const auto binding = binary.Decoration(variable, spv::Decoration::Binding)) {
    const uint32_t set = binary.Decoration(variable, spv::Decoration::DescriptorSet).value_or(0);
    trail.binding =
        absl::StrCat(set == 0 ? "" : absl::StrCat("set", set, "_"), "binding", *binding);
  }
  // glslang's name for its copy of a value that is indexed.
  if (trail.path.rest == "indexable") trail.path.rest.clear();
  return std::make_shared<const Trail>(std::move(trail));
}

std::shared_ptr<const Trail> TrailOfValue(Context& context, Id id) {
  Trail trail = {.path = {.rest = context.binary().Name(id), .is_placed = false}};
  const Instruction& definition = context.binary().Definition(id);
  if (definition.op() == spv::Op::OpLoad) {
    const std::shared_ptr<const Trail> holder = context.PointerAt(definition[3]).trail;
    if (holder != nullptr && holder->indices.empty()) trail.path.rest = holder->path.rest;
  }
  return std::make_shared<const Trail>(std::move(trail));
}

std::shared_ptr<const Trail> TrailOfChain(Context& context, const Pointer& pointer,
                                          absl::Span<const Id> indices) {
  Trail trail = *pointer.trail;
  context.Spend(trail.indices.size());
  View view = pointer.view;
  const auto name_by_binding = [&] {
    if (trail.path.subscripts.empty() && trail.path.rest.empty()) trail.path.rest = trail.binding;
  };
  for (const Id id : indices) {
    if (view.type->is(DataType::Kind::kStruct)) {
      const uint64_t member = context.ConstantAt(id);
      EnterMember(context.binary(), view, static_cast<uint32_t>(member), trail);
      name_by_binding();
      view = view.Member(member);
      continue;
    }
    name_by_binding();
    const View element = view.Element();
    Subscript subscript = SubscriptInto(context, pointer, view, trail);
    subscript.is_signed = context.Get(id).type->is_signed;
    subscript.before = std::exchange(trail.path.rest, {});
    trail.path.subscripts.push_back(std::move(subscript));
    trail.indices.push_back(IndexAt(context, id));
    trail.offset = 0;
    view = element;
  }
  return std::make_shared<const Trail>(std::move(trail));
}

Part PartOf(const Binary& binary, View view, uint64_t scalar) {
  Part part;
  while (true) {
    const DataType& type = *view.type;
    if (type.is(DataType::Kind::kStruct)) {
      const auto after =
          std::ranges::upper_bound(type.members, scalar, {}, &DataType::Member::first_scalar);
      const auto member = static_cast<uint32_t>(after - type.members.begin() - 1);
      const std::string name = binary.Name(type.id, member);
      absl::StrAppend(&part.text, ".", name.empty() ? absl::StrCat(member) : name);
      part.offset += view.MemberOffset(member);
      scalar -= type.members[member].first_scalar;
      view = view.Member(member);
    } else if (type.is(DataType::Kind::kArray) || type.is(DataType::Kind::kMatrix) ||
               type.is(DataType::Kind::kVector)) {
      const uint64_t index = scalar / type.element->scalars;
      absl::StrAppend(&part.text, "[", index, "]");
      part.offset += index * view.ElementStride();
      scalar %= type.element->scalars;
      view = view.Element();
    } else {
      return part;
    }
  }
}

void NameArgument(Context& context, Id argument, Id parameter) {
  if (context.binary().Name(argument) != "param") return;
  Item item = context.Get(argument);
  if (!item.pointer) return;
  item.pointer->trail = TrailOfVariable(context.binary(), parameter);
  context.Set(argument, std::move(item));
}

}  // namespace davit::spirv
