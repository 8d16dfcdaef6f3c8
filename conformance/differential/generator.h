// Random kernels that are valid, free of races and sure to end.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_GENERATOR_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_GENERATOR_H_

#include <cstdint>

#include "conformance/differential/kernel.h"
#include "conformance/differential/profile.h"

namespace davit::differential {

// Every device with this profile must give the same bytes for it. It follows from the arguments
// alone.
Kernel Generate(uint64_t seed, const Profile& profile);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_GENERATOR_H_
