#include "backends/cuda/assembler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"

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

}  // namespace
}  // namespace davit::cuda
