// For tests that are written in the IR's text form.

#ifndef DAVIT_COMPILER_IR_TESTING_H_
#define DAVIT_COMPILER_IR_TESTING_H_

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <random>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "compiler/ir/text.h"
#include "compiler/ir/verifier.h"

namespace davit::ir {

// Kernels may use these without declaring them.
inline constexpr char kTestObjects[] = R"(
  workgroup_size 64 1 1
  buffer @in slot 0
  buffer @out slot 1
  workgroup @tile size 256
  private @v size 4
  private @array size 16
)";

inline Module Kernel(absl::string_view text) {
  absl::StatusOr<Module> module = Parse(absl::StrCat(kTestObjects, text));
  EXPECT_TRUE(module.ok()) << module.status();
  return module.ok() ? *std::move(module) : Module();
}

inline void ExpectPass(absl::FunctionRef<void(Module&)> pass, absl::string_view before,
                       absl::string_view after) {
  Module module = Kernel(before);
  pass(module);
  EXPECT_EQ(Verify(module), absl::OkStatus());
  EXPECT_EQ(Print(module), Print(Kernel(after)));
}

inline void ExpectUnchanged(absl::FunctionRef<void(Module&)> pass, absl::string_view text) {
  ExpectPass(pass, text, text);
}

// Mostly numbers near zero and near the ends of the signed and unsigned ranges.
inline uint64_t AwkwardBits(Type type, std::mt19937_64& random) {
  const std::array<uint64_t, 5> centres = {0, 0, SignBit(type), uint64_t{1} << random() % 64,
                                           random()};
  const uint64_t centre = centres[random() % centres.size()];
  return (centre + random() % 5 - 2) & AllOnes(type);
}

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_TESTING_H_
