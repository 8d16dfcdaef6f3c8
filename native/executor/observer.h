// Follows a launch from the inside. A step's role and slots say what it does, so an observer can
// keep a shadow of each row and lane beside the warp's own.

#ifndef DAVIT_NATIVE_EXECUTOR_OBSERVER_H_
#define DAVIT_NATIVE_EXECUTOR_OBSERVER_H_

#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "native/executor/addressing.h"
#include "native/executor/code.h"
#include "native/executor/executor.h"
#include "native/executor/machine.h"

namespace davit::native {

// Lanes of one warp that have gathered at steps of one kind, and have no results yet.
struct Meeting {
  std::span<const Path> paths;  // Each is just past its step.
  // By lane: the lanes whose operands its result comes from. A shuffle has one, or none if that
  // lane takes no part.
  Row givers = {};
};

// One host thread calls it. Several blocks may be under way at once.
class Observer {
 public:
  virtual ~Observer() = default;

  // The Block serves for another after EndBlock, which a launch that fails may leave out.
  virtual void StartBlock(Block& block) = 0;
  virtual void EndBlock(Block& block) = 0;

  // Runs a step of warp.path, and more for as long as the path goes on. For each, it moves the path
  // past it, and calls its handler with any lanes that the guard lets through. The calls below come
  // from within those handlers.
  virtual void RunPath(Warp& warp) = 0;

  // Stands in for finding each lane's access, as Resolve does. It may give a place of its own.
  // False after a fault.
  virtual bool Reach(Warp& warp, const Access& access, LaneMask lanes, const Row& addresses,
                     HostPlaces& places) = 0;

  virtual void Meet(Warp& warp, const Meeting& meeting) = 0;
  // All the live lanes of `warp` are parked at the barrier.
  virtual void Arrive(Warp& warp, uint32_t barrier) = 0;
  // The barrier is complete. Those that wait are still parked, and it still has its counts.
  virtual void Release(Block& block, uint32_t barrier) = 0;

  // The launch's first fault, which ends it. `origin` is a file and line: an assertion's own.
  virtual void Fail(Warp& warp, uint32_t lane, Fault::Kind kind, absl::string_view origin,
                    absl::string_view what) = 0;
};

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_OBSERVER_H_
