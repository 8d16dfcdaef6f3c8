// The ways to launch a case. Each borrows it.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_LAUNCHERS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_LAUNCHERS_H_

#include <cstdint>
#include <memory>
#include <string>

#include "davit/device.hpp"
#include "davit/pipeline.hpp"
#include "davit/program.hpp"
#include "tools/davit/bench/kernel_case.h"
#include "tools/davit/bench/speed/stage.h"

namespace davit::cli {

// These throw an Error with Code::kUnimplemented if the device, the build or the machine lacks
// what they need.

void RequireCapability(const Device& device, const BenchKernel& kernel);
Program ShaderOf(const BenchKernel& kernel);
// Both of those.
Program ShaderFor(const Device& device, const BenchKernel& kernel);
// A Vulkan device also lacks room for a shader that is past its limits, which may be low.
Pipeline CompileShader(const Device& device, const Program& shader,
                       const PipelineOptions& options = {});

std::unique_ptr<Launcher> PipelineLauncher(Pipeline pipeline, const KernelCase& problem);
// The device's own copy, from the first buffer to the second.
std::unique_ptr<Launcher> CopyLauncher();

// These two call the CUDA driver themselves. `ordinal` is that of the stage's device.
std::unique_ptr<Launcher> TwinLauncher(uint32_t ordinal, const std::string& name,
                                       const KernelCase& problem);
// The case is C = A B on row-major matrices, with m, n and k as its first parameters. A and B are
// f16, and C is f16 or f32.
std::unique_ptr<Launcher> CublasLauncher(uint32_t ordinal, const KernelCase& problem);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_LAUNCHERS_H_
