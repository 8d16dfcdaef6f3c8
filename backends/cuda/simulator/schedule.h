// When the work in streams runs: as late as the driver's rules allow.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_SCHEDULE_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_SCHEDULE_H_

#include <memory>
#include <vector>

#include "backends/cuda/simulator/machine.h"

namespace davit::cuda::simulator {

// The stream that a handle names, the special ones included.
std::shared_ptr<Stream> FindStream(Machine& machine, CUstream handle);
// The same for a stream that gets work, which must belong to the current context.
std::shared_ptr<Stream> FindOwnStream(Machine& machine, CUstream handle);

// Adds a step, which may be only a wait or only work.
void Enqueue(Machine& machine, Stream& stream, Stream::Step step);
void Enqueue(Machine& machine, Stream& stream, Work work);

// The end of each stream with pending work: in one context, or given null in all.
std::vector<Point> PendingEnds(Machine& machine, const Context* context);

// False if a stream that is held stands in the way.
bool RunTo(Machine& machine, const Point& point);
// These two report the fault of the point's context. Await gives up the lock while it is blocked.
CUresult Await(Machine& machine, const Point& point);
CUresult Poll(Machine& machine, const Point& point);

// Drops the context's pending work.
void Abandon(Machine& machine, const Context& context);

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_SCHEDULE_H_
