// Chooses blocks, statements and expressions.

#include "conformance/differential/composer.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/differential/forms.h"
#include "conformance/differential/kernel.h"
#include "conformance/differential/profile.h"
#include "conformance/differential/random.h"
#include "conformance/differential/scope.h"
#include "conformance/differential/type.h"

namespace davit::differential {
namespace {

constexpr uint32_t kMaxDepth = 5;
// Keeps an invocation well below the 65,535 trips after which lavapipe ends all loops.
constexpr uint32_t kMaxLoops = 3;

// Favours the latest, so that values flow from one statement into the next.
template <typename Predicate>
const Variable* PickVariable(const Scope& scope, Random& random, Predicate fits) {
  std::vector<const Variable*> found;
  for (const Variable& variable : scope.variables) {
    if (fits(variable)) found.push_back(&variable);
  }
  if (found.empty()) return nullptr;
  const size_t among = found.size() > 3 && random.OneIn(2) ? 3 : found.size();
  return found[found.size() - 1 - random.Below(among)];
}

Features ShapeOf(Type type) { return type.length == 1 ? kScalar : kVector; }

}  // namespace

Type Palette::AnyType(Components wanted, Random& random) const {
  std::vector<Components> choices;
  for (Components component = kBool; component <= kDouble; component <<= 1) {
    if ((component & wanted & components) != 0) choices.push_back(component);
  }
  const Components component = random.Among(choices);
  return {component, random.Among<uint32_t>({1, 1, 1, 1, 1, 1, 2, 2, 3, 4})};
}

Node Composer::Body(const Scope& scope, int statements) {
  budget_ = statements;
  return Block(scope, /*whole_budget=*/true);
}

Node Composer::Compose(std::string_view form, const Scope& scope, Type type) {
  return Fill(form, {.scope = scope, .type = type, .depth = 1});
}

Node Composer::Block(Scope scope, bool whole_budget) {
  ++scope.depth;
  Node block{.kind = Node::Kind::kBlock};
  std::vector<std::string> closing;
  uint32_t left = whole_budget ? UINT32_MAX : 1 + random_.Below(3);
  do {
    if (budget_ > 0 && random_.OneIn(whole_budget ? 3 : 6)) Declare(scope, block, closing);
    block.children.push_back(Statement(scope));
  } while (--left > 0 && budget_ > 0);
  // Where lanes should have met again.
  if (palette_.Has(kSubgroups) && random_.OneIn(2)) {
    closing.emplace_back("note_uint(subgroupBallot(true).x);");
  }
  for (const std::string& form : closing) block.children.push_back(Compose(form, scope));
  return block;
}

// `closing` gets the statement that makes the results depend on the variable.
void Composer::Declare(Scope& scope, Node& block, std::vector<std::string>& closing) {
  --budget_;
  const Type type = palette_.AnyType(random_.OneIn(2) ? kAll : kNumbers, random_);
  const std::string name = "v" + std::to_string(++numbers_);
  const std::string note = "note_" + type.name() + "(" + name;
  if (type.length > 2 || !random_.OneIn(4)) {
    block.children.push_back(Fill("#T " + name + " = <<$T $T $T #c>>;", {scope, type}));
    scope.variables.push_back({type, name, Access::kWrite});
    closing.push_back(note + ");");
    return;
  }
  // Up to eight elements stay in registers whatever the index, and more only if loops unroll.
  const auto length = random_.Among<uint32_t>({2, 3, 4, 5, 8, 9, 12});
  const std::string count = std::to_string(length) + "u";
  const std::string each = "for (uint k = 0u; k < " + count + "; ++k) ";
  const std::string value = type.Is(kIntegers) ? "$T + #T(k * #du)" : "k % 3u == 1u ? $T : #T(k)";
  block.children.push_back(Compose(
      "#T " + name + "[" + count + "];\n" + each + name + "[k] = " + value + ";", scope, type));
  const std::string last = std::to_string(length - 1);
  const std::string index = random_.OneIn(4)
                                ? "<<0 1 " + last + ">>"
                                : "<<$uint%" + count + " $uint&" + last + "u min($uint&15u," +
                                      last + "u) clamp(($int&15)-2,0," + last + ")>>";
  scope.variables.insert(scope.variables.end(), 2,
                         {type, name + "[" + index + "]", Access::kWrite});
  closing.push_back(random_.OneIn(2) ? each + note + "[k]);" : note + "[hash % " + count + "]);");
}

Node Composer::Statement(const Scope& scope) {
  --budget_;
  const Variable target = *PickVariable(
      scope, random_, [](const Variable& variable) { return variable.access == Access::kWrite; });
  Features offered = palette_.features | ShapeOf(target.type);
  if (scope.uniform) offered |= kUniformFlow;
  if (scope.depth < kMaxDepth && budget_ > 0) offered |= kNesting;
  if (scope.loops < kMaxLoops) offered |= kLooping;
  if (!scope.Diverged().Jumps().empty()) offered |= kJumps;
  if (!scope.Jumps().empty()) offered |= kUniformJumps;
  if (!Callable(scope, false).empty()) offered |= kCalls;
  if (!Callable(scope, true).empty()) offered |= kUniformCalls;
  Slot slot{.scope = scope,
            .type = target.type,
            .depth = random_.Among({1, 1, 2, 2, 3}),
            .place = target.text,
            .number = std::to_string(++numbers_)};
  const Form& form = Choose(StatementForms(), offered, slot);
  Node node = Fill(form.text, slot);
  node.form = &form;
  return node;
}

Node Composer::Expression(Slot slot) {
  const bool ends = slot.depth <= 0 || random_.OneIn(6);
  Node node;
  // Few variables are bools, so a condition always compares something.
  if (slot.type.Is(kBool) ? slot.depth < 0 : ends) {
    node = Leaf(slot);
  } else {
    const Features offered = palette_.features | ShapeOf(slot.type) | (slot.uniform ? 0 : kVarying);
    const Form& form = Choose(ExpressionForms(), offered, slot);
    --slot.depth;
    node = Fill(form.text, slot);
    node.form = &form;
  }
  node.kind = Node::Kind::kExpression;
  node.type = slot.type;
  return node;
}

Node Composer::Leaf(const Slot& slot) {
  const Type type = slot.type;
  const bool indexes = slot.depth >= 0;
  const auto pick = [&](Components components) {
    return PickVariable(slot.scope, random_, [&](const Variable& variable) {
      return variable.type.Is(components) &&
             (!slot.uniform || variable.access == Access::kUniform) &&
             (indexes || variable.text.find('$') == std::string::npos);
    });
  };
  const Variable* variable = random_.OneIn(4) ? nullptr : pick(type.component);
  if (variable == nullptr) variable = pick(kIntegers);
  const Type source = variable->type;
  std::string form = variable->text;
  if (source.length > 1 && (source.length != type.length || random_.OneIn(3))) {
    form += "." + Swizzle(source.length, type.length);
  }
  const std::string word = Type{kInt, type.length}.name() + "(" + form + ")";
  if (source.component == type.component) {
    if (source.length == 1 && type.length > 1) form = "#T(" + form + ")";
  } else if (type.Is(kBool)) {
    form = "#T(" + word + " & <<1 2 4>>)";
  } else if (type.Is(kFloats)) {
    form = palette_.Has(kExact) ? "#T((" + word + " & 63) - 32)"
                                : "(#T((" + word + " & 2047) - 900) * #T(0.013))";
  } else {
    form = "#T(" + form + ")";
  }
  // Or else the components would all be equal, or the upper half empty.
  if (type.Is(kIntegers) && (source.length < type.length || source.bits() * 2 <= type.bits()) &&
      random_.OneIn(2)) {
    form = "(" + form + " <<* + ^>> #c)";
  }
  return Fill(form, {.scope = slot.scope, .type = type, .depth = -1, .uniform = slot.uniform});
}

// Also chooses the form's second type.
const Form& Composer::Choose(std::span<const Form> forms, Features offered, Slot& slot) {
  const auto weight_of = [&](const Form& form) {
    const bool fits = (form.types & slot.type.component) != 0 && (form.needs & ~offered) == 0 &&
                      (form.others & palette_.components) != 0;
    return fits ? form.weight : 0;
  };
  uint32_t total = 0;
  for (const Form& form : forms) total += weight_of(form);
  const Form* form = forms.data();
  for (uint32_t ticket = random_.Below(total); ticket >= weight_of(*form); ++form) {
    ticket -= weight_of(*form);
  }
  slot.other = {palette_.AnyType(form->others, random_).component, slot.type.length};
  return *form;
}

// A function has up to two loops inside one another, and is inlined at each call.
std::vector<Function> Composer::Callable(const Scope& scope, bool uniform) const {
  std::vector<Function> callable;
  if (scope.loops > 1 || (uniform && !scope.uniform)) return callable;
  for (const Function& function : functions_) {
    if (function.uniform == uniform && function.statements <= budget_ + 4) {
      callable.push_back(function);
    }
  }
  return callable;
}

std::string Composer::Call(const Slot& slot, bool uniform) {
  const Function function = random_.Among(Callable(slot.scope, uniform));
  budget_ -= function.statements;
  std::string arguments;
  for (const Variable& parameter : function.parameters) {
    if (!arguments.empty()) arguments += ", ";
    if (parameter.access != Access::kWrite) {
      arguments += "$" + parameter.type.name();
      continue;
    }
    arguments += PickVariable(slot.scope, random_, [&](const Variable& variable) {
                   return variable.access == Access::kWrite && variable.type == parameter.type;
                 })->text;
  }
  return function.name + "(" + Alternatives(arguments) + ")";
}

}  // namespace davit::differential
