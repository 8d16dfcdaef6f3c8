// The native programs that the suite carries, in native/kernels/.

#ifndef DAVIT_CONFORMANCE_NATIVE_PROGRAMS_H_
#define DAVIT_CONFORMANCE_NATIVE_PROGRAMS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"

namespace davit::conformance {

// Ends the test as skipped if CUDA C++ needs NVRTC or a header that is not installed.
Program CompileOrSkip(std::string_view source, const std::string& file,
                      const ProgramOptions& options);

// The same by file name. Each is compiled once for all tests, with the options of the first call.
const Program& NativeProgram(const std::string& file, const ProgramOptions& options = {});

// For tests of hand-written PTX.
class NativeContract : public Contract {
 protected:
  void SetUp() override { Need(DAVIT_CAP_PTX); }

  // "arguments" and "affine" give that entry point of arguments.ptx.
  Pipeline BuildPtx(const std::string& stem, const std::string& entry_point,
                    PipelineOptions options = {}) const;

  // Waits for the kernel to end.
  void Launch(const Pipeline& pipeline, const LaunchPlan& shape, List<Argument> arguments) const;
};

LaunchPlan OneWorkgroup(uint32_t threads);

// Makes the kernel `affine` of arguments.ptx do what Affine does.
LaunchPlan NativeAffineLaunch(uint32_t count, uint32_t scale, uint32_t bias);

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_NATIVE_PROGRAMS_H_
