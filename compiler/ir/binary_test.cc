#include "compiler/ir/binary.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <string>

#include "compiler/ir/testing.h"

namespace davit::ir {
namespace {

Module LoopWithSourceLines() {
  Module module = Kernel(R"(
    %id:i32 = local_id i32(0)
    %sum:f32 = loop $1 (%i:i32 = i32(0), %partial:f32 = f32(0)) {
      %more:bool = ult %i, %id
      if $2 %more {
        exit $2
      } else {
        exit $1 %partial
      }
      %x:f32 = load @in[%i * 4 + 0] within 4
      %next:f32 = fadd %partial, %x
      %j:i32 = add %i, i32(1)
      repeat $1 %j, %next
    }
    store @tile[%id * 4 + 0] within 4 unchecked %sum
    exit $0
  )");
  module.files.emplace_back("sum.glsl");
  module.body.body.front().location = {.file = 1, .line = 300};
  return module;
}

TEST(IrBinary, KeepsTheCodeAndItsSourceLines) {
  const Module module = LoopWithSourceLines();
  const absl::StatusOr<Module> read = FromBinary(ToBinary(module));
  ASSERT_TRUE(read.ok()) << read.status();
  EXPECT_EQ(Print(*read, /*locations=*/true), Print(module, /*locations=*/true));
  EXPECT_EQ(ToBinary(*read), ToBinary(module));
}

TEST(IrBinary, PartsThatAnInstructionCannotHaveAreDamage) {
  const auto is_refused = [](auto change) {
    Module module = LoopWithSourceLines();
    change(module, module.NewValue(Type::kI32));
    return absl::IsDataLoss(FromBinary(ToBinary(module)).status());
  };
  EXPECT_TRUE(is_refused([](Module& module, Value extra) { module.body.parameters = {extra}; }));
  EXPECT_TRUE(is_refused([](Module& module, Value) { module.body.body[0].regions.resize(1); }));
  EXPECT_TRUE(
      is_refused([](Module& module, Value extra) { module.body.body.back().results = {extra}; }));
  EXPECT_TRUE(is_refused([](Module& module, Value extra) {
    module.body.body[1].regions[0].body[1].regions[0].parameters = {extra};
  }));
}

TEST(IrBinary, DamageGivesAnErrorOrValidIr) {
  const std::string whole = ToBinary(LoopWithSourceLines());
  EXPECT_FALSE(FromBinary(whole + '\0').ok());
  for (size_t offset = 0; offset < whole.size(); ++offset) {
    EXPECT_FALSE(FromBinary(whole.substr(0, offset)).ok()) << offset;
    for (const char flipped : {'\x01', '\x40', '\x80'}) {
      std::string damaged = whole;
      damaged[offset] = static_cast<char>(damaged[offset] ^ flipped);
      const absl::StatusOr<Module> read = FromBinary(damaged);
      EXPECT_TRUE(!read.ok() || Verify(*read).ok()) << offset;
    }
  }
}

}  // namespace
}  // namespace davit::ir
