// Runs a kernel's rounds, and its indirect grid, within one launch.
//
// CUDA takes a grid from the host alone. So the launch has only as many blocks as can be resident,
// and each runs one workgroup after another, in rising order. Between rounds they meet at a
// barrier, where the last to arrive reads the grid and the changed word for all.

#ifndef DAVIT_BACKENDS_CUDA_PTX_RESIDENT_LOOP_H_
#define DAVIT_BACKENDS_CUDA_PTX_RESIDENT_LOOP_H_

#include <cstdint>
#include <string>

#include "backends/cuda/ptx/writer.h"

namespace davit::ptx {

// The name of the kernel's Steering parameter.
inline constexpr char kSteeringName[] = "steering";

// These two go round the kernel's body.
void OpenResidentLoop(Writer& writer);
void CloseResidentLoop(Writer& writer, bool body_has_barrier);

// What the body writes in place of `ret`, and of a barrier. `aligned` is as for `bar`.
void EmitResidentExit(Writer& writer);
void EmitResidentBarrier(Writer& writer, bool aligned);

// The registers that stand in for %ctaid and %nctaid.
std::string ResidentGroupId(uint32_t axis);
std::string ResidentGroupCount(uint32_t axis);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_RESIDENT_LOOP_H_
