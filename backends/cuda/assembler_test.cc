#include "backends/cuda/assembler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "absl/base/config.h"
#include "absl/strings/str_cat.h"
#include "backends/cuda/ptx/emitter.h"
#include "compiler/ir/testing.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

namespace davit::cuda {
namespace {

std::string PtxWithBody(const char* body) {
  return absl::StrCat(".version 7.8\n.target sm_90\n.address_size 64\n.visible .entry probe() {",
                      body, "}\n");
}

class CudaAssembler : public testing::Test {
 protected:
  void SetUp() override {
    const absl::Status status = Assemble(PtxWithBody("ret;"), 90).status();
    if (absl::IsUnavailable(status)) GTEST_SKIP() << status.message();
  }
};

TEST_F(CudaAssembler, GivesAnElfFileThatHoldsTheKernel) {
  const std::string cubin = Assemble(PtxWithBody("ret;"), 90).value();
  EXPECT_EQ(cubin.substr(1, 3), "ELF");
  EXPECT_THAT(cubin, testing::HasSubstr(".text.probe"));
}

TEST_F(CudaAssembler, ErrorsCarryTheLogOrNameTheArchitecture) {
  EXPECT_THAT(Assemble(PtxWithBody("levitate;"), 90).status().ToString(),
              testing::HasSubstr("levitate"));
  EXPECT_THAT(Assemble(PtxWithBody("ret;"), 999).status().ToString(), testing::HasSubstr("sm_999"));
}

TEST_F(CudaAssembler, TakesTheResidentLoopOnEveryGeneration) {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  const __lsan::ScopedDisabler ignore_leaks;  // nvJitLink 13.0 leaks for some architectures.
#endif
  const ir::Module module = ir::Kernel(R"(
    barrier
    %t:i32 = local_id i32(0)
    %late:bool = ult i32(40), %t
    if $1 %late {
      exit $0
    } else {
      exit $1
    }
    barrier
    %g:i32 = group_id i32(1)
    %n:i32 = group_count i32(2)
    store @out[%g * 4 + 0] within 4 %n
    exit $0)");
  for (const uint32_t architecture : {75, 90, 120}) {
    for (const ir::Module& each : {module, ir::Kernel("exit $0")}) {
      const auto kernel = ptx::Emit(each, architecture, ptx::kAllAssumptions & ~ptx::kPlainLaunch);
      EXPECT_EQ(Assemble(kernel.value().text, architecture).status(), absl::OkStatus());
    }
  }
}

}  // namespace
}  // namespace davit::cuda
