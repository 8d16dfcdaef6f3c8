// How long a new process waits for the result of a kernel, with every cache off.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_FIRST_RESULT_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_FIRST_RESULT_H_

#include <span>
#include <string>
#include <vector>

#include "davit/device.hpp"
#include "tools/davit/bench/kernel_case.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/speed/results.h"

namespace davit::cli {

// Starts this command again for each sample. `backend` opens `device` there.
FirstResultReport MeasureFirstResults(const Device& device, const std::string& backend,
                                      std::span<const BenchKernel> kernels, bool quick,
                                      std::vector<FailedRow>& failures);

// What each of those processes does: runs the kernel once, checks the result, and prints its
// times, or else why the device cannot run it.
void RunFirstResultChild(const std::string& backend, const std::string& name);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_FIRST_RESULT_H_
