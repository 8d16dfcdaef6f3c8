// Launches, as streams and graphs share them.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_KERNELS_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_KERNELS_H_

#include "backends/cuda/simulator/machine.h"

namespace davit::cuda::simulator {

// Checks the launch against its function and the device, and captures its arguments.
Work KernelWork(Machine& machine, const CUDA_KERNEL_NODE_PARAMS_v1& parameters, bool cooperative);
// Checks that all the launch's blocks can be resident at once.
// Makes a kernel's work one that may start before the kernel that it follows has ended.
void StartEarly(const Machine& machine, Work& work);
void CheckCooperative(const Machine& machine, const Function& function, const Launch& launch);

void RecordLaunch(Machine& machine, Launch launch, const Stream& stream);
// The one place where a kernel runs. An error is a fault.
CUresult RunKernel(const Machine& machine, const Function& function, const Launch& launch);

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_KERNELS_H_
