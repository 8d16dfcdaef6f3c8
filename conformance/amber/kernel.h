// Turns a script's pipeline into a program for Davit. Needs no device.

#ifndef DAVIT_CONFORMANCE_AMBER_KERNEL_H_
#define DAVIT_CONFORMANCE_AMBER_KERNEL_H_

#include "conformance/amber/script.h"
#include "davit/davit.hpp"

namespace davit::amber {

struct Kernel {
  Program program;
  PipelineOptions options;
};

// Throws davit::Error for a shader that Davit refuses, and std::runtime_error for the rest.
Kernel BuildKernel(const Script& script, const Pipeline& pipeline);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_KERNEL_H_
