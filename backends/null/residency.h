// How many workgroups a cooperative launch may have.

#ifndef DAVIT_BACKENDS_NULL_RESIDENCY_H_
#define DAVIT_BACKENDS_NULL_RESIDENCY_H_

#include <cstdint>

namespace davit::null {

// As many as an H100 holds of a kernel that is not short of registers, so that a test without a GPU
// refuses what a GPU would. `shared_bytes` is all the workgroup memory of one.
uint64_t ResidentWorkgroups(uint32_t invocations, uint64_t shared_bytes);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_RESIDENCY_H_
