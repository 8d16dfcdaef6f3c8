// Fills the holes of forms at random.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_COMPOSER_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_COMPOSER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/differential/forms.h"
#include "conformance/differential/kernel.h"
#include "conformance/differential/profile.h"
#include "conformance/differential/random.h"
#include "conformance/differential/scope.h"
#include "conformance/differential/type.h"

namespace davit::differential {

// The part of the language that one kernel draws on. Each leaves much out, so that what it keeps
// meets more often.
struct Palette {
  Features features = 0;
  Components components = 0;
  Type p;
  Type q;

  bool Has(Features wanted) const { return (features & wanted) == wanted; }
  // `wanted` must include one of `components`.
  Type AnyType(Components wanted, Random& random) const;
};

struct Function {
  std::string name;
  std::vector<Variable> parameters;  // kWrite for `out` and `inout`.
  bool uniform = false;              // It may hold barriers.
  int statements = 0;
};

class Composer {
 public:
  Composer(const Palette& palette, Random& random) : palette_(palette), random_(random) {}

  // A block of about that many statements, counting those of the functions that it calls.
  Node Body(const Scope& scope, int statements);
  // `form` with its holes filled.
  Node Compose(std::string_view form, const Scope& scope, Type type = {});
  // Later blocks may call it. A writable variable of each parameter's type must be in their scope.
  void Offer(Function function) { functions_.push_back(std::move(function)); }

 private:
  // What the holes of one form are filled for.
  struct Slot {
    const Scope& scope;
    Type type{};
    Type other{};
    int depth = 2;  // Levels of operations left. Below zero, not even an index is.
    bool uniform = false;
    std::string place{};
    std::string number{};
  };

  Node Block(Scope scope, bool whole_budget = false);
  Node Statement(const Scope& scope);
  void Declare(Scope& scope, Node& block, std::vector<std::string>& closing);
  Node Expression(Slot slot);
  Node Leaf(const Slot& slot);
  const Form& Choose(std::span<const Form> forms, Features offered, Slot& slot);

  Node Fill(std::string_view form, const Slot& slot);
  Node Hole(std::string_view name, const Slot& slot);
  Node NestedHole(std::string_view name, const Slot& slot);
  std::string Alternatives(std::string_view form);
  std::string Macros(std::string_view form, const Slot& slot);
  std::string Macro(std::string_view name, const Slot& slot);
  std::string Constant(Type type);
  std::string Swizzle(uint32_t from, uint32_t to);
  std::string Call(const Slot& slot, bool uniform);
  std::vector<Function> Callable(const Scope& scope, bool uniform) const;

  const Palette& palette_;
  Random& random_;
  std::vector<Function> functions_;
  int budget_ = 0;  // Statements left.
  uint32_t numbers_ = 0;
};

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_COMPOSER_H_
