// How a kernel shares out a multiprocessor's registers: fewer for each thread let more threads run,
// and more let each have more loads in flight.

#ifndef DAVIT_BACKENDS_CUDA_PTX_OCCUPANCY_H_
#define DAVIT_BACKENDS_CUDA_PTX_OCCUPANCY_H_

#include <cstdint>
#include <string>

#include "compiler/ir/ir.h"

namespace davit::ptx {

// How many more words the kernel can keep in registers, without spilling or losing many threads.
uint32_t SpareWords(const ir::Module& module);

// Likewise, at any cost short of leaving a multiprocessor one workgroup where it had more.
uint32_t WordsForTiles(const ir::Module& module);

// Whether `changed` takes so few more registers than `module` that few threads are lost, if any.
bool KeepsAsManyThreads(const ir::Module& changed, const ir::Module& module);

// A line that tells ptxas how many registers to use at most, or nothing where it chooses well.
std::string RegisterDirective(const ir::Module& module);

}  // namespace davit::ptx

#endif  // DAVIT_BACKENDS_CUDA_PTX_OCCUPANCY_H_
