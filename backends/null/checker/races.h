// Finds accesses that conflict, and that no barrier or atomic puts in order.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACES_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

struct Race {
  struct Party {
    SiteId site = 0;
    Invocation invocation;
    Action action = Action::kRead;
  };

  Space space = Space::kBuffer;
  uint64_t position = 0;  // Of a byte that both reach.
  Party later;
  Party earlier;
  bool is_under_way = false;  // The earlier is an asynchronous copy that nothing has waited for.
};

// Follows one launch, on one thread. Any number of its workgroups may be under way at once.
class RaceDetector {
 public:
  class Group;  // Its state for one workgroup.

  explicit RaceDetector(uint32_t workgroup_invocations);
  ~RaceDetector();

  // The result lasts until End. Each call starts a new workgroup, in no order with any other.
  Group& Start(uint64_t workgroup);
  void End(Group& group);

  // Only for buffers and workgroup memory. It throws std::bad_alloc if memory runs out.
  void Access(Group& group, const Accesses& accesses, absl::FunctionRef<void(const Race&)> report);
  void Fence(Group& group, uint32_t subgroup, LaneMask lanes, Scope scope, Order order);
  // The lanes arrive at a named barrier, and go on without waiting for it.
  void Arrive(Group& group, uint32_t barrier, uint32_t subgroup, LaneMask lanes);
  // What `arrived` have done comes before what `released` do next, and so does what others had done
  // at their Arrive. Each has a mask for each subgroup.
  void Barrier(Group& group, std::span<const LaneMask> arrived, std::span<const LaneMask> released,
               uint32_t barrier = 0);
  void SubgroupBarrier(Group& group, uint32_t subgroup, LaneMask lanes);
  // Forgets the accesses to memory that `malloc` gives out again.
  void Forget(uint64_t address, uint64_t bytes);

  uint64_t peak_bytes() const;    // Of its own memory.
  uint64_t clock_merges() const;  // The work that fences, flags and partial barriers have cost.
  // All such work since the last call, in steps that take about as long as an instruction.
  uint64_t TakeSteps();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACES_H_
