// The observer sees each access to a buffer or to workgroup memory. A private variable is checked
// by the kernel itself, so that promoting the variable removes its checks too.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/checked.h"
#include "compiler/ir/checks.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/pointers.h"
#include "compiler/spirv/trail.h"

namespace davit::spirv {
namespace {

std::shared_ptr<const compiler::Path> PathOf(const std::shared_ptr<const Trail>& trail) {
  return trail == nullptr ? nullptr : std::shared_ptr<const compiler::Path>(trail, &trail->path);
}

ir::Value IsBelow(ir::Builder& builder, ir::Value index, uint64_t length) {
  const ir::Type type = builder.TypeOf(index);
  if (length > ir::AllOnes(type)) return builder.Bool(true);
  return builder.Emit(ir::Op::kULt, index, builder.Constant(type, length));
}

}  // namespace

// A new one makes a whole variable unwritten at once. They count up from a number that is not zero
// and not a constant, since an object that holds only constants would be taken for a table.
ir::Value Checks::NewLifetime() {
  const ir::Value last = builder_.Load(ir::Type::kI32, builder_.Word(0), lifetimes_);
  const ir::Value next = builder_.Emit(ir::Op::kAdd, last, builder_.Word(1));
  builder_.Store(builder_.Word(0), lifetimes_, next);
  return builder_.Emit(ir::Op::kAdd, next, builder_.Position(ir::Op::kGroupCount, 0));
}

void Checks::Declare(const Instruction& variable, Pointer& pointer) {
  pointer.trail = TrailOfVariable(context_.binary(), variable.result());
  if (pointer.objects.size() != 1 || variable.size() > 4 ||
      static_cast<spv::StorageClass>(variable[3]) == spv::StorageClass::Input) {
    return;
  }
  std::vector<ir::Object>& objects = context_.module().objects;
  if (objects[pointer.objects[0]].space != ir::Space::kPrivate) return;
  const DataType& type = *pointer.view.type;
  const uint32_t scale = std::max(ir::kOriginBytes / type.narrowest_bytes, 1U);
  stamps_[pointer.objects[0]] = {.object = static_cast<uint32_t>(objects.size()),
                                 .scale = scale,
                                 .lifetime = NewLifetime(),
                                 .region = &builder_.region()};
  objects.push_back({.name = "stamps", .size = SaturatingMultiply(type.packed_bytes, scale)});
}

// Whatever comes later within its lifetime comes after this.
void Checks::NoteFilled(const Pointer& pointer) {
  if (pointer.objects.empty()) return;
  const auto stamps = stamps_.find(pointer.objects[0]);
  if (stamps != stamps_.end() && stamps->second.region == &builder_.region() &&
      reached_.indices.empty() && pointer.offset == 0 && !pointer.base &&
      pointer.view.Extent() == context_.module().objects[stamps->first].size) {
    stamps_.erase(stamps);
  }
}

void Checks::CheckComponent(Id vector, Id component, Site::Action action) {
  const ir::Value index = IndexAt(context_, component);
  const compiler::Path::Subscript subscript = {.into = compiler::Path::Subscript::Into::kComponents,
                                               .is_signed = context_.Get(component).type->is_signed,
                                               .before = TrailOfValue(context_, vector)->path.rest,
                                               .length = context_.Get(vector).type->length};
  // The vector is in no object, and the one that counts lifetimes is as private as it is.
  Reach({.objects = {lifetimes_.object},
         .trail = std::make_shared<const Trail>(
             Trail{.path = {.subscripts = {subscript}}, .indices = {index}})},
        {.action = action});
}

void Checks::Reach(const Pointer& pointer, const Site& site) {
  reached_ = {.site = site,
              .objects = pointer.objects,
              .view = pointer.view,
              .in_range = builder_.Bool(true),
              .outermost = builder_.Word(0)};
  reached_.site.has_outermost = false;
  if (pointer.trail == nullptr || pointer.objects.empty()) return;
  const Trail& trail = *pointer.trail;
  reached_.site.path = PathOf(pointer.trail);
  reached_.site.access.object = pointer.objects[0];
  reached_.site.is_volatile = pointer.is_volatile || trail.is_volatile;
  if (pointer.base) CheckUse(pointer.base, Site::Use::kAddress);
  for (size_t position = 0; position < trail.indices.size(); ++position) {
    const ir::Value index = trail.indices[position];
    reached_.indices.push_back(index);
    CheckUse(index, Site::Use::kAddress);
    const std::optional<uint64_t> length = trail.path.subscripts[position].length;
    const ir::Value fits = length ? IsBelow(builder_, index, *length) : builder_.Bool(true);
    if (fits == builder_.Bool(true)) continue;
    Site subscript = reached_.site;
    subscript.kind = Site::Kind::kSubscript;
    subscript.subscripts = static_cast<uint32_t>(position + 1);
    ir::Check(builder_, Number(std::move(subscript)),
              builder_.Emit(ir::Op::kAnd, reached_.in_range, builder_.Not(fits)), reached_.indices);
    reached_.in_range = builder_.Emit(ir::Op::kAnd, reached_.in_range, fits);
  }
  const std::optional<size_t> outermost = trail.path.Outermost();
  reached_.site.has_outermost =
      site.has_outermost && outermost && (!pointer.base || pointer.is_address);
  if (outermost) reached_.outermost = trail.indices[*outermost];
}

void Checks::ReachAtomically(const Pointer& pointer, ir::Op op, Id scope) {
  Site site = {.action = Site::Action::kAtomic, .scope = ScopeOf(scope)};
  if (op == ir::Op::kLoad) site.action = Site::Action::kRead;
  if (op == ir::Op::kStore) site.action = Site::Action::kWrite;
  Reach(pointer, site);
}

bool Checks::IsShared(uint32_t object) const {
  const ir::Space space = context_.module().objects[object].space;
  return space == ir::Space::kWorkgroup || ir::IsDeviceMemory(space);
}

uint32_t Checks::NumberOfAccess(Site::Kind kind, ir::Type type, ir::Value index,
                                const ir::Access& access) {
  Site site = reached_.site;
  site.kind = kind;
  site.access = access;
  site.bytes = ir::BytesOf(type);
  site.buffer = static_cast<uint32_t>(std::ranges::find(reached_.objects, access.object) -
                                      reached_.objects.begin());
  if (reached_.scalar) {
    Part part = PartOf(context_.binary(), reached_.view, *reached_.scalar);
    site.part = std::move(part.text);
    site.part_offset = part.offset;
  }
  const ir::Access last = std::exchange(reached_.last_access, access);
  site.shares_bounds = std::exchange(reached_.last_index, index) == index &&
                       last.object == access.object && last.extent == access.extent;
  return Number(std::move(site));
}

ir::Value Checks::OriginOfLoad(ir::Type type, ir::Value index, const ir::Access& access) {
  if (IsShared(access.object)) {
    read_objects_.insert(access.object);
    return ir::CheckForOrigin(builder_, NumberOfAccess(Site::Kind::kRead, type, index, access),
                              reached_.in_range, {index, reached_.outermost});
  }
  const auto found = stamps_.find(access.object);
  if (found == stamps_.end()) return builder_.Word(0);
  const Stamps& stamps = found->second;
  const ir::Value stamp =
      builder_.Load(ir::Type::kI32, index, ir::ScaledAccess(access, stamps.object, stamps.scale));
  const ir::Value unwritten = builder_.Emit(ir::Op::kNe, stamp, stamps.lifetime);
  return ir::CheckForOrigin(builder_, NumberOfAccess(Site::Kind::kUnwritten, type, index, access),
                            builder_.Emit(ir::Op::kAnd, reached_.in_range, unwritten), {index});
}

ir::Value Checks::Load(ir::Type type, ir::Value index, const ir::Access& access) {
  const ir::Value origin = OriginOfLoad(type, index, access);
  return ir::Taint(builder_, builder_.Load(type, index, access), origin);
}

void Checks::Store(ir::Value index, const ir::Access& access, ir::Value value) {
  if (IsShared(access.object)) {
    // The observer knows no part of a byte, so to set a field in place defines the whole scalar.
    const bool in_place = read_objects_.contains(access.object) ||
                          context_.module().objects[access.object].space == ir::Space::kWorkgroup;
    const ir::Value origin =
        ir::OriginOf(builder_, value, in_place ? ir::Op::kWholeOrigin : ir::Op::kOrigin);
    ir::Check(builder_, NumberOfAccess(Site::Kind::kWrite, builder_.TypeOf(value), index, access),
              reached_.in_range, {index, reached_.outermost, value, origin});
  } else if (const auto found = stamps_.find(access.object); found != stamps_.end()) {
    const Stamps& stamps = found->second;
    builder_.Store(index, ir::ScaledAccess(access, stamps.object, stamps.scale), stamps.lifetime);
  }
  builder_.Store(index, access, value);
}

ir::Values Checks::Atomic(ir::Instruction atomic) {
  const ir::Value index = atomic.operands[0];
  const ir::Type type = context_.module().AccessType(atomic);
  for (size_t i = 1; i < atomic.operands.size(); ++i) {
    CheckUse(atomic.operands[i], Site::Use::kAtomic);
  }
  reached_.site.order = atomic.access.order;
  reached_.site.update = atomic.op;
  ir::Value origin;
  if (atomic.op == ir::Op::kStore) {
    ir::Check(builder_, NumberOfAccess(Site::Kind::kWrite, type, index, atomic.access),
              reached_.in_range, {index, reached_.outermost, atomic.operands[1], builder_.Word(0)});
  } else {
    const Site::Kind kind = atomic.op == ir::Op::kLoad ? Site::Kind::kRead : Site::Kind::kUpdate;
    ir::Values operands = {index, reached_.outermost};
    if (kind == Site::Kind::kUpdate) operands.push_back(atomic.operands[1]);
    origin = ir::CheckForOrigin(builder_, NumberOfAccess(kind, type, index, atomic.access),
                                reached_.in_range, operands);
  }
  ir::Values results = atomic.results;
  builder_.Append(std::move(atomic));
  for (ir::Value& result : results) result = ir::Taint(builder_, result, origin);
  return results;
}

}  // namespace davit::spirv
