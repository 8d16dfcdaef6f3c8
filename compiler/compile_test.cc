#include "compiler/compile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <spirv-tools/libspirv.hpp>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "compiler/program_limits.h"

namespace davit::compiler {
namespace {

using ::testing::HasSubstr;

// The parts of a module that a test varies. `%in` and `%out` are buffers of `%uint`, `%mode` is
// specialisation constant 7, and `%width` sets the workgroup's size.
struct Source {
  std::string declarations;
  std::string body;
  std::string functions;
  std::vector<DavitSpecialization> specializations;
  const char* entry_point = nullptr;
};

absl::StatusOr<Interface> ReflectSource(const Source& source) {
  const std::string text =
      absl::StrCat(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    %file = OpString "scan.comp"
    OpName %in "source"
    OpName %block "Words"
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 16
    OpDecorate %in DescriptorSet 1
    OpDecorate %in Binding 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 5
    OpDecorate %mode SpecId 7
    OpDecorate %width SpecId 0
    OpDecorate %size BuiltIn WorkgroupSize
    %void = OpTypeVoid
    %procedure = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %uvec3 = OpTypeVector %uint 3
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %mode = OpSpecConstantFalse %bool
    %width = OpSpecConstant %uint 32
    %size = OpSpecConstantComposite %uvec3 %width %one %one
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %block_pointer = OpTypePointer StorageBuffer %block
    %word_pointer = OpTypePointer StorageBuffer %uint
    %in = OpVariable %block_pointer StorageBuffer
    %out = OpVariable %block_pointer StorageBuffer
    )",
                   source.declarations, R"(
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    )",
                   source.body, "\n OpReturn\n OpFunctionEnd\n", source.functions);
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_3).Assemble(text, &words)) << text;
  return Reflect({.size = sizeof(DavitKernel),
                  .format = DAVIT_FORMAT_SPIRV,
                  .code = {words.data(), words.size() * sizeof(uint32_t)},
                  .name = "scan.spv",
                  .entry_point = source.entry_point,
                  .specializations = source.specializations.data(),
                  .specialization_count = static_cast<uint32_t>(source.specializations.size())});
}

void ExpectRefusal(const Source& source, absl::StatusCode code, const std::string& message) {
  const absl::Status status = ReflectSource(source).status();
  EXPECT_EQ(status.code(), code) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr(message));
}

constexpr char kCopyAndWriteBackByMode[] = R"(
    OpLine %file 14 0
    %from = OpAccessChain %word_pointer %in %zero %zero
    %to = OpAccessChain %word_pointer %out %zero %zero
    OpCopyMemory %to %from
    OpSelectionMerge %end None
    OpBranchConditional %mode %then %end
    %then = OpLabel
    OpStore %from %one
    OpBranch %end
    %end = OpLabel)";

TEST(Reflect, DescribesBindingsInOrder) {
  const absl::StatusOr<Interface> interface = ReflectSource({.body = kCopyAndWriteBackByMode});
  ASSERT_TRUE(interface.ok()) << interface.status();
  ASSERT_EQ(interface->bindings.size(), 2);
  EXPECT_EQ(interface->bindings[0].binding, 5);
  EXPECT_EQ(interface->bindings[0].access, DAVIT_ACCESS_WRITE);
  const Interface::Binding& in = interface->bindings[1];
  EXPECT_EQ(in.name, "source");
  EXPECT_THAT(in.aliases, testing::ElementsAre("Words"));
  EXPECT_EQ(in.origin, "scan.comp:14");
  EXPECT_EQ(in.access, DAVIT_ACCESS_READ);
  EXPECT_EQ(in.scalar_type, DAVIT_TYPE_UINT32);
  EXPECT_EQ(in.fixed_bytes, 16);
  EXPECT_EQ(in.element_size, 4);
}

TEST(Reflect, AnArrayInAStorageBlockEndsWithItsLastStride) {
  const absl::StatusOr<Interface> interface = ReflectSource({.declarations = R"(
    OpDecorate %points ArrayStride 16
    OpMemberDecorate %shape 0 Offset 0
    OpDecorate %corners DescriptorSet 2
    %four = OpConstant %uint 4
    %points = OpTypeArray %uvec3 %four
    %shape = OpTypeStruct %points
    %shape_pointer = OpTypePointer StorageBuffer %shape
    %corners = OpVariable %shape_pointer StorageBuffer)"});
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_EQ(interface->bindings.back().fixed_bytes, 64);
}

TEST(Reflect, FollowsSpecialisation) {
  const absl::StatusOr<Interface> interface =
      ReflectSource({.body = kCopyAndWriteBackByMode,
                     .specializations = {{.id = 0, .bits = 96}, {.id = 7, .bits = 1}}});
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_EQ(interface->bindings[1].access, DAVIT_ACCESS_READ | DAVIT_ACCESS_WRITE);
  EXPECT_THAT(interface->workgroup_size, testing::ElementsAre(96, 1, 1));
  EXPECT_THAT(interface->workgroup_size_ids, testing::ElementsAre(0, DAVIT_NONE, DAVIT_NONE));
}

TEST(Reflect, RefusesAWrongEntryPointOrSpecialisation) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  ExpectRefusal({.entry_point = "scan"}, kInvalid,
                "scan.spv: there is no entry point \"scan\"; the program has main");
  ExpectRefusal({.specializations = {{.id = 3}}}, kInvalid, "id 3; the ids are 0, 7");
  ExpectRefusal({.specializations = {{.id = 7, .bits = 2}}}, kInvalid, "cannot hold 0x2");
  ExpectRefusal({.specializations = {{.id = 0, .bits = 0}}}, kInvalid, "0 x 1 x 1");
  ExpectRefusal({.declarations = "%none = OpSpecConstantOp %uint ISub %width %width\n"
                                 "%empty = OpTypeArray %uint %none"},
                kInvalid, "the length 0");
}

// The validator checks little in an OpSpecConstantOp.
TEST(Reflect, RefusesAConstantExpressionThatMakesNoSense) {
  for (const char* expression : {"%uint IAdd %size %one", "%uint IAdd %mode %one",
                                 "%uint CompositeExtract %size 3", "%uint IAdd %in %one"}) {
    EXPECT_FALSE(
        ReflectSource({.declarations = absl::StrCat("%c = OpSpecConstantOp ", expression)}).ok())
        << expression;
  }
}

TEST(Reflect, AVariablePointerAccessesOnlyWhatFlowsToIt) {
  const absl::StatusOr<Interface> interface = ReflectSource({.body = R"(
    %first = OpAccessChain %word_pointer %in %zero %zero
    %flag = OpLoad %uint %first
    %set = OpIEqual %bool %flag %one
    %low = OpAccessChain %word_pointer %out %zero %zero
    %high = OpAccessChain %word_pointer %out %zero %one
    %to = OpSelect %word_pointer %set %low %high
    OpStore %to %flag)"});
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_EQ(interface->bindings[0].access, DAVIT_ACCESS_WRITE);
  EXPECT_EQ(interface->bindings[1].access, DAVIT_ACCESS_READ);
}

// As numbers, for assemblers that predate them.
TEST(Reflect, ReadsReplicatedCompositesAndPassesOverForwardReferences) {
  const absl::StatusOr<Interface> interface = ReflectSource({.declarations = R"(
    %bvec3 = OpTypeVector %bool 3
    !0x0004116E %bvec3 %modes %mode)",
                                                             .body = R"(
    !0x00051151 %void %note %file 1
    %last = OpCompositeExtract %bool %modes 2
    %spread = OpCopyObject %bool %last
    !0x0004116F %bvec3 %again %spread
    %any = OpAny %bool %again
    %read = OpAccessChain %word_pointer %in %zero %zero
    %written = OpAccessChain %word_pointer %out %zero %zero
    %to = OpSelect %word_pointer %any %read %written
    OpStore %to %one)"});
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_EQ(interface->bindings[0].access, DAVIT_ACCESS_WRITE);
  EXPECT_EQ(interface->bindings[1].access, 0);
}

TEST(Reflect, TakesLinesFromNonSemanticDebugInformation) {
  const absl::StatusOr<Interface> interface = ReflectSource({.declarations = R"(
    %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
    %line = OpConstant %uint 23
    %source = OpExtInst %void %debug DebugSource %file)",
                                                             .body = R"(
    %here = OpExtInst %void %debug DebugLine %source %line %line %zero %zero
    %to = OpAccessChain %word_pointer %out %zero %zero
    OpStore %to %one)"});
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_EQ(interface->bindings[0].origin, "scan.comp:23");
}

TEST(Reflect, NamesAnUnsupportedInstructionAndItsLine) {
  ExpectRefusal(
      {.declarations = R"(
                   %image = OpTypeImage %uint 1D 0 0 0 2 R32ui
                   %image_pointer = OpTypePointer UniformConstant %image
                   %picture = OpVariable %image_pointer UniformConstant)",
       .body = "OpLine %file 9 0\n %p = OpLoad %image %picture\n OpImageWrite %p %zero %one"},
      absl::StatusCode::kUnimplemented,
      "scan.comp:9: OpImageWrite is not supported; Davit runs kernels on buffers only");
}

// `%f0` calls `%f1` as often as `calls` says, and so on down to `%f<depth>`.
Source CallTree(int depth, int calls) {
  Source source = {.body = "%first = OpFunctionCall %void %f0"};
  for (int level = 0; level <= depth; ++level) {
    absl::StrAppend(&source.functions, "%f", level, " = OpFunction %void None %procedure\n %l",
                    level, " = OpLabel\n");
    for (int call = 0; call < calls && level < depth; ++call) {
      absl::StrAppend(&source.functions, "%c", level, "_", call, " = OpFunctionCall %void %f",
                      level + 1, "\n");
    }
    source.functions += "OpReturn\n OpFunctionEnd\n";
  }
  return source;
}

TEST(Limits, NestingIsAllowedUpToItsLimit) {
  EXPECT_EQ(ReflectSource(CallTree(kMaxNesting - 1, 1)).status(), absl::OkStatus());
  ExpectRefusal(CallTree(kMaxNesting, 1), absl::StatusCode::kResourceExhausted,
                "nesting of control flow and calls is over the limit of 256");
}

TEST(Limits, ASmallProgramThatInlinesToAHugeOneIsRefused) {
  ExpectRefusal(CallTree(100, 2), absl::StatusCode::kResourceExhausted, "after inlining");
}

// Declares `%table`, an array of 4,096 words that holds %one at 5 and %zero elsewhere.
std::string LargeTable() {
  std::string text = R"(
    %five = OpConstant %uint 5
    %length = OpConstant %uint 4096
    %array = OpTypeArray %uint %length
    %array_pointer = OpTypePointer Function %array
    %element_pointer = OpTypePointer Function %uint
    %taker = OpTypeFunction %void %array_pointer
    %table = OpConstantComposite %array)";
  for (int i = 0; i < 4096; ++i) text += i == 5 ? " %one" : " %zero";
  return text;
}

TEST(Limits, LookupsInAConstantArrayDoNotCountAsCopiesOfIt) {
  for (const char* filling : {"%table", "\n OpStore %copy %table"}) {
    Source source = {.declarations = LargeTable(),
                     .functions = absl::StrCat(R"(
      %look_up = OpFunction %void None %procedure
      %start = OpLabel
      %copy = OpVariable %array_pointer Function )",
                                               filling, R"(
      %word = OpAccessChain %word_pointer %out %zero %zero
      %index = OpLoad %uint %word
      %element = OpAccessChain %element_pointer %copy %index
      OpCopyMemory %word %element
      OpReturn
      OpFunctionEnd)")};
    for (int i = 0; i < 300; ++i) {
      absl::StrAppend(&source.body, "%call", i, " = OpFunctionCall %void %look_up\n");
    }
    EXPECT_EQ(ReflectSource(source).status(), absl::OkStatus());
  }
}

// The kernel writes `%out` only if element 5 of its copy of the table is no longer one.
TEST(Reflect, ACopyOfAConstantArrayCanBeChanged) {
  const auto access_after = [](absl::string_view change) {
    const absl::StatusOr<Interface> interface = ReflectSource({
        .declarations = LargeTable() + "\n %zeros = OpConstantNull %array",
        .body = absl::StrCat(R"(
          %copy = OpVariable %array_pointer Function %table
          %element = OpAccessChain %element_pointer %copy %five
          %first = OpAccessChain %element_pointer %copy %zero
          )",
                             change, R"(
          %value = OpLoad %uint %element
          %changed = OpINotEqual %bool %value %one
          OpSelectionMerge %end None
          OpBranchConditional %changed %then %end
          %then = OpLabel
          %word = OpAccessChain %word_pointer %out %zero %zero
          OpStore %word %one
          OpBranch %end
          %end = OpLabel)"),
        .functions = R"(
          %clear = OpFunction %void None %taker
          %target = OpFunctionParameter %array_pointer
          %start = OpLabel
          OpStore %target %zeros
          OpReturn
          OpFunctionEnd)",
    });
    EXPECT_EQ(interface.status(), absl::OkStatus());
    return interface.ok() ? interface->bindings[0].access : UINT32_MAX;
  };
  EXPECT_EQ(access_after(""), 0);
  for (const char* change :
       {"OpStore %element %zero", "OpStore %copy %zeros", "OpCopyMemory %element %first",
        "%alias = OpCopyObject %element_pointer %element\n OpStore %alias %zero",
        "%call = OpFunctionCall %void %clear %copy"}) {
    EXPECT_EQ(access_after(change), DAVIT_ACCESS_WRITE) << change;
  }
}

TEST(Limits, AHugeValueIsRefused) {
  ExpectRefusal({.declarations = R"(
                   %many = OpConstant %uint 2000000000
                   %row = OpTypeArray %uint %many
                   %plane = OpTypeArray %row %many
                   %nothing = OpConstantNull %plane)",
                 .body = "%x = OpCompositeExtract %uint %nothing 0 0"},
                absl::StatusCode::kResourceExhausted, "scalars in one value");
}

}  // namespace
}  // namespace davit::compiler
