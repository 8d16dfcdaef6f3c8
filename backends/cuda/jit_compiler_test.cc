#include "backends/cuda/jit_compiler.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>

#include "driver_api/testing/paths.h"

namespace davit::cuda {
namespace {

std::string FakeJitFolder() { return std::string(test::kBuildRoot) + "/backends/cuda"; }

TEST(JitCompiler, CompilesForTheArchitectureOrGivesNothing) {
  const JitCompiler compiler = JitCompiler::Open(FakeJitFolder(), 12090).value();
  EXPECT_EQ(compiler.Compile(".version 7.8", 120), "--gpu-name=sm_120.version 7.8");
  EXPECT_EQ(compiler.Compile("levitate", 90), std::nullopt);
}

TEST(JitCompiler, ThatOfAnotherDriverIsNotUsed) {
  EXPECT_FALSE(JitCompiler::Open(FakeJitFolder(), 12080).has_value());
  EXPECT_FALSE(JitCompiler::Open(FakeJitFolder() + "/absent", 12090).has_value());
}

}  // namespace
}  // namespace davit::cuda
