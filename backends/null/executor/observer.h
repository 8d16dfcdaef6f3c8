// Runs a kernel that was compiled for checking, and hands its `check` instructions to an observer.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_OBSERVER_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_OBSERVER_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/lowering.h"
#include "backends/null/executor/step.h"

namespace davit::null {

// One `check`, as a workgroup runs it. Its operands are those after the site and the condition.
class CheckCall {
 public:
  CheckCall(const Step* step, const Workgroup& workgroup, std::span<const Mask> lanes)
      : step_(step), workgroup_(workgroup), lanes_(lanes) {}

  uint32_t site() const { return step_->detail; }
  // By subgroup: the active lanes whose condition holds. There is at least one.
  std::span<const Mask> lanes() const { return lanes_; }

  uint32_t BytesOf(size_t operand) const { return step_[2 + operand].detail; }
  // The operand of a subgroup's first lane, which those of the others follow.
  const std::byte* LanesOf(size_t operand, size_t subgroup) const {
    return Lanes<std::byte>(workgroup_, step_[2 + operand].operands[0]).Of(subgroup);
  }
  // Zero-extended.
  uint64_t Get(size_t operand, size_t subgroup, uint32_t lane) const {
    uint64_t bits = 0;
    const size_t bytes = BytesOf(operand);
    std::memcpy(&bits, LanesOf(operand, subgroup) + lane * bytes, bytes);
    return bits;
  }
  // By lane. They start as zeros. Only for a check that has a result.
  uint32_t* ResultsOf(size_t subgroup) const {
    return Lanes<uint32_t>(workgroup_, step_->result).Of(subgroup);
  }

 private:
  const Step* step_;
  const Workgroup& workgroup_;
  std::span<const Mask> lanes_;
};

// Follows one workgroup, from its start to its end.
class Observer {
 public:
  enum class Verdict : uint8_t {
    kGoOn,
    kYield,  // Other workgroups of a cooperative launch get a turn. Nothing else gives them one.
    kStop,   // The launch ends.
  };

  virtual ~Observer() = default;
  virtual Verdict Check(const CheckCall& call) = 0;
};

struct Watch {
  std::unique_ptr<Observer> observer;
  // Why the steps last ended, and where they go on. kGoOn means that the workgroup has ended.
  Observer::Verdict verdict = Observer::Verdict::kGoOn;
  const Step* next = nullptr;
};

// As RunGrid, but on this thread alone, and one workgroup at a time. `start` takes its number.
absl::Status RunObserved(const Code& code, const Launch& launch,
                         absl::FunctionRef<std::unique_ptr<Observer>(uint64_t)> start);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_OBSERVER_H_
