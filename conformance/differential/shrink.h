// Makes a failing kernel small.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_SHRINK_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_SHRINK_H_

#include <functional>

#include "conformance/differential/job.h"
#include "conformance/differential/kernel.h"

namespace davit::differential {

// Keeps each cut after which the kernel still `fails`. A cut may leave a name undeclared, which
// `fails` must reject; it never brings in a race, an endless loop or an undefined result.
Kernel Shrink(Kernel kernel, const std::function<bool(const Job&)>& fails);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_SHRINK_H_
