#include "backends/null/checker/ptx/step_facts.h"

#include <algorithm>
#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "native/arithmetic/arithmetic.h"
#include "native/executor/role.h"
#include "native/ptx/module.h"

namespace davit::null::check {
namespace {

using native::Role;

bool IsIntegerType(absl::string_view modifier) {
  const native::Type type = native::TypeNamed(modifier);
  return type >= native::Type::kU8 && type <= native::Type::kS64;
}

// Each block is a cluster of its own, and the host takes no part in a launch.
Scope ScopeNamedBy(const native::Instruction& instruction, Scope otherwise) {
  if (instruction.Has("cta") || instruction.Has("cluster")) return Scope::kWorkgroup;
  return instruction.Has("gpu") || instruction.Has("sys") ? Scope::kDevice : otherwise;
}

Order OrderNamedBy(const native::Instruction& instruction, Order otherwise) {
  if (instruction.Has("relaxed")) return Order::kRelaxed;
  if (instruction.Has("acquire")) return Order::kAcquire;
  if (instruction.Has("release")) return Order::kRelease;
  return instruction.Has("acq_rel") ? Order::kAcquireRelease : otherwise;
}

StepFacts FactsOfAccess(const native::Instruction& instruction, Scope scope, Order order) {
  return {.scope = ScopeNamedBy(instruction, scope),
          .order = OrderNamedBy(instruction, order),
          .is_volatile = instruction.Has("volatile"),
          .exchanges = instruction.Has("exch"),
          .compares = instruction.Has("cas"),
          .is_signed = std::ranges::any_of(instruction.modifiers, [](absl::string_view modifier) {
            return native::IsSigned(native::TypeNamed(modifier));
          })};
}

StepFacts FactsOfAtomic(const native::Instruction& instruction) {
  StepFacts facts = FactsOfAccess(instruction, Scope::kDevice, Order::kRelaxed);
  const bool counts = instruction.Has("inc") || instruction.Has("dec") || instruction.Has("add");
  facts.may_draw_ticket = counts && instruction.opcode == "atom" &&
                          facts.order == Order::kRelaxed && !instruction.Has("relaxed");
  return facts;
}

StepFacts FactsOfArithmetic(const native::Instruction& instruction) {
  struct Rule {
    absl::string_view opcode;
    BitFlow flow;
    uint8_t moved = 0;
  };
  constexpr auto kRules = std::to_array<Rule>({{"and", BitFlow::kAnd},
                                               {"or", BitFlow::kOr},
                                               {"xor", BitFlow::kXor},
                                               {"not", BitFlow::kXor},
                                               {"selp", BitFlow::kSelects},
                                               {"bfe", BitFlow::kMoves, 1},
                                               {"bfi", BitFlow::kMoves, 2},
                                               {"brev", BitFlow::kMoves, 1},
                                               {"prmt", BitFlow::kMoves, 2},
                                               {"shf", BitFlow::kMoves, 2},
                                               {"shl", BitFlow::kMoves, 1},
                                               {"shr", BitFlow::kMoves, 1},
                                               {"slct", BitFlow::kMoves, 2}});
  const absl::string_view opcode = instruction.opcode;
  const bool is_of_integers = std::ranges::all_of(instruction.modifiers, IsIntegerType);
  StepFacts facts = {.divides = is_of_integers && (opcode == "div" || opcode == "rem")};
  if (const auto* rule = std::ranges::find(kRules, opcode, &Rule::opcode); rule != kRules.end()) {
    facts.flow = rule->flow;
    facts.moved = rule->moved;
  } else if (opcode == "cvt" && is_of_integers) {
    facts.flow = BitFlow::kMoves;
    facts.moved = 1;
  } else if ((opcode == "mul" || opcode == "mad") && !instruction.Has("cc") &&
             std::ranges::any_of(instruction.modifiers, IsIntegerType)) {
    facts.flow = BitFlow::kMultiplies;
  } else if (opcode != "cvt" && opcode != "setp" &&
             (instruction.Has("f16x2") || instruction.Has("bf16x2"))) {
    facts.flow = BitFlow::kPairs;
  }
  const std::optional<native::Arithmetic> arithmetic =
      native::DecodeArithmetic(instruction).value_or(std::nullopt);
  for (size_t i = 0; arithmetic && i < arithmetic->source_types.size(); ++i) {
    const native::Type type = arithmetic->source_types[i];
    facts.source_bits[i] = type == native::Type::kPred ? 1 : 8 * native::BytesOf(type);
  }
  return facts;
}

StepFacts FactsOfStep(Role role, const native::Instruction& instruction) {
  switch (role) {
    case Role::kArithmetic:
      return FactsOfArithmetic(instruction);
    case Role::kLoad:
    case Role::kStore:
      return FactsOfAccess(instruction, Scope::kNone, Order::kRelaxed);
    case Role::kAtomic:
      return FactsOfAtomic(instruction);
    case Role::kInitMemoryBarrier:
      // cuda::pipeline invalidates its barriers when lanes have met only by a shuffle.
      return {.scope = instruction.Has("inval") ? Scope::kWorkgroup : Scope::kNone};
    case Role::kUpdateMemoryBarrier:
      return FactsOfAccess(instruction, Scope::kWorkgroup, Order::kRelease);
    case Role::kTestMemoryBarrier:
      return FactsOfAccess(instruction, Scope::kWorkgroup, Order::kAcquire);
    case Role::kFence:
      // One between proxies orders no thread with another.
      if (instruction.Has("proxy")) return {};
      return FactsOfAccess(instruction, Scope::kDevice, Order::kAcquireRelease);
    case Role::kExchange:
      return {.is_ballot = instruction.Has("ballot")};
    case Role::kCopyAsync:
      return {.is_small_copy = !instruction.Has("bulk")};
    case Role::kBarrier:
    case Role::kArrive:
      return {.is_aligned = instruction.opcode == "bar" || instruction.Has("aligned")};
    default:
      return {};
  }
}

bool MayBeUniform(const native::Code& code, const native::Step& step,
                  const native::Instruction& instruction) {
  const absl::string_view opcode = instruction.opcode;
  if (instruction.Has("cc") || opcode == "addc" || opcode == "subc" || opcode == "madc") {
    return false;
  }
  for (uint32_t i = 0; i < step.sources; ++i) {
    if (step.source(i) < native::kFirstConstantSlot) continue;
    const native::Row& values = code.constants[step.source(i) - native::kFirstConstantSlot];
    if (std::ranges::count(values, values[0]) != kLanes) return false;
  }
  return true;
}

uint8_t PrivateElementOf(const native::Step& step, const StepFacts& facts) {
  const native::Space space = step.access.space;
  const bool may_be_private = space == native::Space::kGeneric || space == native::Space::kLocal ||
                              space == native::Space::kParam;
  if ((step.role != Role::kLoad && step.role != Role::kStore) || !may_be_private ||
      facts.is_volatile || facts.scope != Scope::kNone) {
    return 0;
  }
  const uint32_t bytes = step.access.bytes / (step.results + step.sources - 1);
  return bytes == 4 || bytes == 8 ? bytes : 0;
}

}  // namespace

std::vector<StepFacts> FindStepFacts(const native::Code& code) {
  std::vector<StepFacts> facts(code.steps.size());
  for (size_t step = 0; step < facts.size(); ++step) {
    const auto [instruction, part] = code.sources[step];
    if (instruction == nullptr) continue;
    const auto& files = code.program->part(part).module->files;
    facts[step] = FactsOfStep(code.steps[step].role, *instruction);
    facts[step].may_be_uniform = MayBeUniform(code, code.steps[step], *instruction);
    facts[step].private_element = PrivateElementOf(code.steps[step], facts[step]);
    const bool is_in_kernel = code.routines.size() == 1 || step < code.routines[1].entry;
    facts[step].is_in_library =
        !is_in_kernel && !files.empty() && !files.contains(instruction->location.file);
  }
  return facts;
}

}  // namespace davit::null::check
