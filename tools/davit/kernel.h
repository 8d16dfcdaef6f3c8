// Reads a kernel as its command-line options ask.

#ifndef DAVIT_TOOLS_DAVIT_KERNEL_H_
#define DAVIT_TOOLS_DAVIT_KERNEL_H_

#include <string>

#include "davit/pipeline.hpp"
#include "davit/plan.hpp"
#include "davit/program.hpp"
#include "tools/davit/commands.h"

namespace davit::cli {

struct Kernel {
  Program program;
  PipelineOptions options;
  BindingPlan plan;  // Reflected with those options.
};

Kernel LoadKernel(const KernelArguments& arguments);

// Throws a UsageError that starts with `context` if writing to `output` would replace the kernel.
void CheckSparesKernel(const KernelArguments& kernel, const std::string& output,
                       const std::string& context);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_KERNEL_H_
