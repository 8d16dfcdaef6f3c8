#include "conformance/differential/shrink.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/differential/job.h"
#include "conformance/differential/kernel.h"

namespace davit::differential {
namespace {

// Out of its loop or switch, a jump would leave another, which may hold a barrier.
bool CanLeave(const Node& statement, const Node& block) {
  if (statement.text.starts_with("if")) return true;
  const std::string text = Print(block);
  return text.find("break") == std::string::npos && text.find("continue") == std::string::npos;
}

class Shrinker {
 public:
  Shrinker(Kernel kernel, const std::function<bool(const Job&)>& fails)
      : kernel_(std::move(kernel)), fails_(fails) {}

  Kernel Finish() && {
    do {
      changed_ = false;
      CutLaunch();
      // Statements first, since each takes many expressions with it.
      EachRoot(&Shrinker::CutStatements);
      if (!changed_) EachRoot(&Shrinker::CutExpressions);
    } while (changed_);
    return std::move(kernel_);
  }

 private:
  // Sets a part of the kernel to `value`, and keeps that if the kernel still fails.
  template <typename T>
  bool Try(T& part, T value) {
    std::swap(part, value);
    if (fails_(JobFor(kernel_))) return changed_ = true;
    part = std::move(value);
    return false;
  }

  void CutLaunch() {
    Settings& settings = kernel_.settings;
    if (settings.indirect) Try(settings.indirect, false);
    if (settings.unchecked) Try(settings.unchecked, false);
    for (size_t axis = 0; axis < 3; ++axis) {
      if (settings.grid[axis] > 1) Try(settings.grid[axis], 1U);
      const uint32_t step = axis == 0 ? kernel_.width_step : 1;
      uint32_t& extent = kernel_.workgroup[axis];
      for (bool halved = true; halved && extent > step;) {
        halved = Try(extent, (extent / step + 1) / 2 * step);
      }
    }
  }

  // `main`, and then the functions that are still called.
  void EachRoot(void (Shrinker::*cut)(Node&)) {
    (this->*cut)(kernel_.main);
    for (size_t i = kernel_.globals.size(); i-- > 0;) {
      Global& global = kernel_.globals[i];
      if (!global.declaration.children.empty() &&
          JobFor(kernel_).source.find(global.name + "(") != std::string::npos) {
        (this->*cut)(global.declaration);
      }
    }
  }

  // From the end, so that a variable's uses go before it does.
  void CutStatements(Node& node) {
    for (size_t i = node.children.size(); i-- > 0;) {
      if (node.kind == Node::Kind::kBlock) {
        std::vector<Node> others = node.children;
        others.erase(others.begin() + static_cast<ptrdiff_t>(i));
        if (Try(node.children, std::move(others)) || Unwrap(node, i)) continue;
      }
      CutStatements(node.children[i]);
    }
  }

  // Puts the statements of one of a statement's blocks in its place.
  bool Unwrap(Node& block, size_t index) {
    const Node statement = block.children[index];
    for (const Node& inner : statement.children) {
      if (inner.kind != Node::Kind::kBlock || inner.children.empty()) continue;
      if (!CanLeave(statement, inner)) continue;
      std::vector<Node> statements = block.children;
      const auto place = statements.erase(statements.begin() + static_cast<ptrdiff_t>(index));
      statements.insert(place, inner.children.begin(), inner.children.end());
      if (Try(block.children, std::move(statements))) return true;
    }
    return false;
  }

  void CutExpressions(Node& node) {
    while (node.kind == Node::Kind::kExpression && Replace(node)) continue;
    for (Node& child : node.children) CutExpressions(child);
  }

  // With a constant, or with one of its operands.
  bool Replace(Node& expression) {
    const Node old = expression;
    for (const char* value : {"(1)", "(0)"}) {
      if (Try(expression, Node{.text = old.type.name() + value})) return true;
    }
    for (const Node& operand : old.children) {
      const bool fits = operand.kind == Node::Kind::kExpression && operand.type == old.type;
      if (fits && Try(expression, operand)) return true;
    }
    return false;
  }

  Kernel kernel_;
  const std::function<bool(const Job&)>& fails_;
  bool changed_ = false;
};

}  // namespace

Kernel Shrink(Kernel kernel, const std::function<bool(const Job&)>& fails) {
  return Shrinker(std::move(kernel), fails).Finish();
}

}  // namespace davit::differential
