#include <cstddef>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "compiler/analysis/definitions.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

// So that a long sum takes linear time, and still has parts that do not wait for each other.
constexpr size_t kLongestChain = 16;

class ProductChainer {
 public:
  ProductChainer(Module& module, const Module& counted) : definitions_(counted), builder_(module) {}

  void Run() {
    builder_.Rewrite([&](Instruction& instruction) {
      if (!instruction.may_fuse) return;
      if (instruction.op == Op::kFMul) Note(instruction.result(), {instruction.result()});
      if (instruction.op == Op::kFAdd) Chain(instruction);
    });
  }

 private:
  struct Sum {
    const Region* region = nullptr;
    Values products;
  };

  void Note(Value value, const Values& products) {
    if (definitions_.IsUsedOnce(value) && products.size() <= kLongestChain) {
      sums_[value] = {&builder_.region(), products};
    }
  }

  // None, unless the value is a sum of nothing else. No sum is moved into a loop or a branch.
  Values ProductsIn(Value value) const {
    const auto sum = sums_.find(value);
    return sum != sums_.end() && sum->second.region == &builder_.region() ? sum->second.products
                                                                          : Values{};
  }

  void Chain(Instruction& sum) {
    const Values left = ProductsIn(sum.operands[0]);
    const Values right = ProductsIn(sum.operands[1]);
    if (!left.empty() && !right.empty()) {
      Values both = left;
      both.insert(both.end(), right.begin(), right.end());
      Note(sum.result(), both);
    }
    if (left.size() == 1 || right.size() == 1 || (left.empty() && right.empty())) return;
    const Values& products = right.empty() ? left : right;
    Value total = sum.operands[right.empty() ? 1 : 0];
    for (size_t i = 0; i + 1 < products.size(); ++i) {
      total = builder_.Emit({.op = Op::kFAdd,
                             .type = builder_.TypeOf(total),
                             .operands = {total, products[i]},
                             .may_fuse = true});
    }
    sum.operands = {total, products.back()};
  }

  const Definitions definitions_;
  Builder builder_;
  absl::flat_hash_map<Value, Sum> sums_;
};

}  // namespace

void ChainSumsOfProducts(Module& module) {
  const std::optional<Module> bare = WithoutChecks(module);
  ProductChainer(module, bare ? *bare : module).Run();
  RemoveDeadCode(module);
}

}  // namespace davit::ir
