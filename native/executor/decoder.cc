#include "native/executor/decoder.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "native/executor/steps.h"
#include "native/ptx/constant.h"
#include "native/ptx/place.h"

namespace davit::native {
namespace {

// `{x}` is `x`.
const Operand& Unbraced(const Operand& operand) {
  const bool is_braced = operand.kind == Operand::Kind::kVector && operand.parts.size() == 1;
  return is_braced ? operand.parts[0] : operand;
}
const Operand& Unbraced(Operand&& operand) = delete;

bool IsInFrameOrArguments(Space space) { return space == Space::kLocal || space == Space::kParam; }

}  // namespace

Decoder::Decoder(Code& code, ConstantPool& constants, const Reach& reach,
                 const LinkedProgram::Callable& callable)
    : code_(code),
      constants_(constants),
      reach_(reach),
      callable_(callable),
      frame_(LayOutFrame(*callable.function)),
      slot_count_(kFirstRegisterSlot + callable.function->registers.size()) {}

void Decoder::Begin(const Instruction& instruction, const FlowNode& node) {
  instruction_ = &instruction;
  node_ = &node;
  modifiers_ = instruction.modifiers;
}

void Decoder::End() {
  if (!modifiers_.empty()) Unsupported();
  node_ = nullptr;
}

void Decoder::Fail(const absl::Status& status) {
  if (!status_.ok()) return;
  const LinkedProgram::Part& part = code_.program->part(callable_.part);
  status_ = At(node_ == nullptr ? PlaceInPtx(part.name, function().line)
                                : part.module->Origin(*instruction_, part.name),
               status);
}

void Decoder::Malformed(absl::string_view why) {
  const absl::string_view name = node_ == nullptr ? function().name : instruction_->name;
  Fail(absl::InvalidArgumentError(absl::StrCat("`", name, "` ", why)));
}

void Decoder::Unsupported(absl::string_view what) {
  Fail(absl::UnimplementedError(
      absl::StrCat(what.empty() ? absl::StrCat("`", instruction_->name, "`") : std::string(what),
                   " is not supported on the CPU; run this kernel on a GPU")));
}

bool Decoder::Take(absl::string_view modifier) { return std::erase(modifiers_, modifier) != 0; }

std::optional<uint32_t> Decoder::TakeOneOf(std::initializer_list<absl::string_view> choices) {
  const auto* found =
      std::ranges::find_if(choices, [this](absl::string_view choice) { return Take(choice); });
  if (found == choices.end()) return std::nullopt;
  return found - choices.begin();
}

Type Decoder::TakeType() {
  for (const absl::string_view modifier : modifiers_) {
    const Type type = TypeNamed(modifier);
    if (type == Type::kNone || type == Type::kOpaque) continue;
    Take(modifier);
    return type;
  }
  modifiers_.empty() ? Malformed("needs a type") : Unsupported();
  return Type::kB32;
}

Space Decoder::TakeSpace() {
  for (const absl::string_view modifier : modifiers_) {
    // Each block is a cluster of its own.
    const Space space = modifier == "shared::cluster" ? Space::kShared : SpaceNamed(modifier);
    if (space == Space::kGeneric || space == Space::kRegister) continue;
    Take(modifier);
    return space;
  }
  return Space::kGeneric;
}

uint32_t Decoder::TakeVectorLength() {
  const std::optional<uint32_t> found = TakeOneOf({"v2", "v4", "v8"});
  return found ? 2U << *found : 1;
}

bool Decoder::TakeOrdering() {
  const bool is_mmio = Take("mmio");
  const bool has_scope = TakeOneOf({"cta", "cluster", "gpu", "sys"}).has_value();
  return TakeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"}) || has_scope ||
         is_mmio;
}

bool Decoder::TakeCacheHints() {
  const bool has_policy = Take("L2::cache_hint");
  std::erase_if(modifiers_, [](absl::string_view modifier) {
    return absl::StartsWith(modifier, "L1::") || absl::StartsWith(modifier, "L2::");
  });
  return has_policy;
}

void Decoder::ExpectOperands(size_t least, size_t most) {
  // A form that is not known may rightly have others.
  if (!modifiers_.empty()) return Unsupported();
  if (operand_count() >= least && operand_count() <= most) return;
  Malformed(absl::StrCat("takes ", least, least == most ? "" : absl::StrCat(" to ", most),
                         most == 1 ? " operand" : " operands", ", but has ", operand_count()));
}

const Operand& Decoder::operand(size_t index) {
  static const Operand kMissing;
  if (index < operand_count()) return instruction_->operands[index];
  Malformed("has too few operands");
  return kMissing;
}

Slot Decoder::RegisterSource(const Operand& operand) {
  const Slot slot = kFirstRegisterSlot + operand.index;
  if (!operand.negated) return EmitSum(*this, {slot, operand.bits});
  if (function().registers[operand.index].type != Type::kPred) Unsupported("a negated register");
  return EmitNegation(*this, slot);
}

Slot Decoder::Source(const Operand& operand, Type type) {
  const Operand& value = Unbraced(operand);
  switch (value.kind) {
    case Operand::Kind::kRegister:
      return RegisterSource(value);
    case Operand::Kind::kSpecial:
      return EmitSum(*this, {DecodeSpecialRegister(*this, value.name), value.bits});
    case Operand::Kind::kInteger:
      return Constant(type == Type::kPred ? value.bits != 0 : BitsOfConstant(value, type));
    case Operand::Kind::kFloat32:
    case Operand::Kind::kFloat64:
      if (BytesOf(type) < 4) Malformed("cannot take a float literal");
      return Constant(BitsOfConstant(value, type));
    case Operand::Kind::kGlobal:
    case Operand::Kind::kLocal:
      return EmitSum(*this, AddressOfVariable(value, VariableOf(value).space));
    case Operand::Kind::kFunction:
      return Constant(
          LinkedProgram::AddressOfFunction(code_.program->CallableOf(callable_.part, value)));
    default:
      Malformed("needs a register or a constant where it has something else");
      return kZeroSlot;
  }
}

Slot Decoder::Result(const Operand& operand) {
  const Operand& target = Unbraced(operand);
  if (target.kind == Operand::Kind::kRegister && !target.negated && target.bits == 0) {
    return kFirstRegisterSlot + target.index;
  }
  if (target.kind == Operand::Kind::kSpecial) {
    Malformed(absl::StrCat("writes to `", target.name, "`, which is no declared register"));
  } else if (target.kind != Operand::Kind::kIgnored) {
    Malformed("needs a register for its result");
  }
  return kSinkSlot;
}

Slots Decoder::ResultPair(size_t index) {
  const Operand& both = operand(index);
  if (both.kind != Operand::Kind::kPair) return {Result(both), kSinkSlot};
  return {Result(both.parts[0]), Result(both.parts[1])};
}

Slot Decoder::HighHalf(Slot low) {
  if (low < kFirstRegisterSlot || low >= kFirstConstantSlot) {
    return low == kSinkSlot ? kSinkSlot : kZeroSlot;
  }
  const auto [found, is_new] = high_halves_.try_emplace(low);
  if (is_new) found->second = Temporary();
  return found->second;
}

Slots Decoder::Elements(const Operand& operand, Type type, uint32_t count, bool are_results) {
  if (operand.kind == Operand::Kind::kSpecial && count == 4 && !are_results) {
    // The whole of `%tid` or the like, whose fourth part is always zero.
    const auto part = [&](absl::string_view axis) {
      return DecodeSpecialRegister(*this, absl::StrCat(operand.name, axis));
    };
    return {part(".x"), part(".y"), part(".z"), kZeroSlot};
  }
  const bool is_vector = operand.kind == Operand::Kind::kVector && operand.parts.size() == count;
  if (count != 1 && !is_vector) Malformed(absl::StrCat("needs a vector of ", count));
  Slots slots;
  for (uint32_t i = 0; i < count; ++i) {
    const Operand& element = is_vector ? operand.parts[i] : operand;
    const bool is_left_out = is_vector && element.kind == Operand::Kind::kIgnored;
    slots.push_back(are_results   ? Result(element)
                    : is_left_out ? kZeroSlot
                                  : Source(element, type));
    if (type == Type::kB128) slots.push_back(HighHalf(slots.back()));
  }
  return slots;
}

Slots Decoder::Sources(const Operand& operand, Type type, uint32_t count) {
  return Elements(operand, type, count, /*are_results=*/false);
}

Slots Decoder::Results(const Operand& operand, Type type, uint32_t count) {
  return Elements(operand, type, count, /*are_results=*/true);
}

const Variable& Decoder::VariableOf(const Operand& operand) const {
  return *code_.program->statics()[code_.program->StaticOf(callable_, operand)].variable;
}

SlotAddress Decoder::AddressOfVariable(const Operand& operand, Space space) {
  const uint32_t index = code_.program->StaticOf(callable_, operand);
  const LinkedProgram::Static& found = code_.program->statics()[index];
  const Space own = found.variable->space;
  const bool is_generic = space == Space::kGeneric;
  const bool is_private = IsInFrameOrArguments(own);
  if (own != space && !is_generic && !(is_private && IsInFrameOrArguments(space))) {
    Malformed(absl::StrCat("names `", found.variable->name, "`, which is in another space"));
  }
  if (own == Space::kShared) {
    return {kZeroSlot,
            reach_.shared_addresses.at(index) + operand.bits + (is_generic ? kSharedWindow : 0)};
  }
  if (own == Space::kGlobal || own == Space::kConst) {
    return {space == Space::kConst ? kZeroSlot : kDataSlot, found.offset + operand.bits};
  }
  if (!is_private || operand.kind != Operand::Kind::kLocal) {
    Unsupported(absl::StrCat("`", found.variable->name, "`, outside any function,"));
    return {};
  }
  const uint64_t offset =
      frame_.offsets[operand.index] + operand.bits + (is_generic ? kLocalWindow : 0);
  if (frame_.is_argument[operand.index]) return {kZeroSlot, kArgumentsAddress + offset};
  return {kFrameSlot, offset};
}

SlotAddress Decoder::Address(size_t index, Space space) {
  const Operand& whole = operand(index);
  if (whole.kind != Operand::Kind::kAddress) {
    Malformed("needs an address in brackets");
    return {};
  }
  if (whole.parts.size() != 1) Unsupported("an array that is indexed by a register");
  const Operand& base = whole.parts[0];
  if (base.kind == Operand::Kind::kGlobal || base.kind == Operand::Kind::kLocal) {
    const SlotAddress address = AddressOfVariable(base, space);
    return {address.base, address.offset + whole.bits};
  }
  const bool is_narrow = base.kind == Operand::Kind::kRegister &&
                         BytesOf(function().registers[base.index].type) < sizeof(uint64_t);
  if (is_narrow && (space == Space::kGlobal || space == Space::kGeneric)) {
    Malformed("needs an address of 64 bits");
  }
  return {Source(base, Type::kU64), whole.bits};
}

Slot Decoder::AddConstant(const Row& values) {
  if (code_.constants.size() == kMaxRows) {
    Fail(absl::ResourceExhaustedError(
        absl::StrCat("the kernel has more than ", kMaxRows, " different constants")));
    return kZeroSlot;
  }
  code_.constants.push_back(values);
  return kFirstConstantSlot + code_.constants.size() - 1;
}

Slot Decoder::Constant(uint64_t value) {
  if (value == 0) return kZeroSlot;
  const auto [found, is_new] = constants_.uniform.try_emplace(value);
  if (is_new) {
    Row values;
    values.fill(value);
    found->second = AddConstant(values);
  }
  return found->second;
}

Slot Decoder::NamedConstant(absl::string_view name, const Row& values) {
  const auto [found, is_new] = constants_.named.try_emplace(name);
  if (is_new) found->second = AddConstant(values);
  return found->second;
}

Step& Decoder::Emit(Operation operation, absl::Span<const Slot> results,
                    absl::Span<const Slot> sources) {
  code_.sources.push_back({instruction_, callable_.part});
  Step& step = code_.steps.emplace_back();
  step.run = operation.run;
  step.role = operation.role;
  if (node_ != nullptr && instruction_->guard != kNoIndex) {
    step.guard = kFirstRegisterSlot + instruction_->guard;
    step.guard_negated = instruction_->guard_negated;
  }
  if (results.size() + sources.size() > Step::kMaxSlots) {
    Malformed("has too many elements");
    return step;
  }
  step.results = results.size();
  step.sources = sources.size();
  std::ranges::copy(sources, std::ranges::copy(results, step.slots.begin()).out);
  return step;
}

Step& Decoder::EmitValue(Operation operation, absl::Span<const Slot> sources) {
  Step& step = Emit(operation, {Temporary()}, sources);
  step.guard = kSinkSlot;
  return step;
}

Step& Decoder::EmitAccess(Operation operation, const Access& access, absl::Span<const Slot> results,
                          SlotAddress address, absl::Span<const Slot> sources) {
  Slots all = {address.base};
  all.insert(all.end(), sources.begin(), sources.end());
  Step& step = Emit(operation, results, all);
  step.access = access;
  step.immediate = address.offset;
  return step;
}

void Decoder::EmitMark(Role role, uint64_t immediate) {
  if (!code_.is_observed) return;
  Emit({[](const Step&, Warp&, LaneMask) {}, role}, {}, {}).immediate = immediate;
}

}  // namespace davit::native
