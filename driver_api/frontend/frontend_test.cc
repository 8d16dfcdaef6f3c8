#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "davit/davit.hpp"
#include "driver_api/testing/fixture.h"

namespace davit::test {
namespace {

using FrontEnd = ScratchTest;

constexpr const char* kGlsl =
    "#version 450\n"
    "layout(local_size_x = 48) in;\n"
    "void main() {}";

constexpr const char* kAssemblyStart = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" ; OpNothing
OpExecutionMode %main LocalSize 48 1 1
)";
constexpr const char* kAssemblyTypes = R"(%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%bool = OpTypeBool
%true = OpConstantTrue %bool
%one = OpConstant %uint 1
)";

std::string Assembly(const std::string& declarations = "", const std::string& body = "",
                     const std::string& decorations = "") {
  return kAssemblyStart + decorations + kAssemblyTypes + declarations +
         "%main = OpFunction %void None %signature\n%entry = OpLabel\n" + body +
         "OpReturn\nOpFunctionEnd\n";
}

uint32_t WidthOf(const Program& program) { return reflect(program).workgroup_size[0]; }
uint32_t VersionOf(const Program& program) {
  return static_cast<const uint32_t*>(program.code().data)[1];
}
std::string BinaryOf(const Program& program) {
  return {static_cast<const char*>(program.code().data), program.code().size};
}

// In `pattern`, '@' stands for the number of the repeat, and '$' for the next number.
std::string Repeat(const std::string& pattern, int count) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    for (const char each : pattern) {
      if (each == '@' || each == '$') {
        text += std::to_string(each == '@' ? index : index + 1);
      } else {
        text += each;
      }
    }
  }
  return text;
}

TEST_F(FrontEnd, TextWorksAsPeopleSaveIt) {
  std::string crlf;
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char each : std::string(kGlsl)) {
    crlf += each == '\n' ? "\r\n" : std::string(1, each);
    little += {each, '\0'};
    big += {'\0', each};
  }
  for (const std::string& text : {std::string(kGlsl), "\xef\xbb\xbf" + crlf, little, big}) {
    EXPECT_EQ(WidthOf(Program::from_file(Save("K.COMP", text))), 48U);
  }
  EXPECT_EQ(WidthOf(Program::from_file(Save("k.SpvAsm", "\xef\xbb\xbf" + Assembly()))), 48U);
  EXPECT_INVALID("UTF-16 with no byte-order mark",
                 Program::from_file(Save("k.comp", little.substr(2))));
  EXPECT_INVALID("UTF-32", Program::from_file(Save("k.comp", {"\xff\xfe\0\0a\0\0\0", 8})));
}

TEST_F(FrontEnd, FilesThatHoldNoKernelAreNamed) {
  EXPECT_FAILURE(kNotFound, "absent.comp: cannot be read",
                 Program::from_file(folder_ / "absent.comp"));
  EXPECT_INVALID("is a folder", Program::from_file(folder_));
  EXPECT_INVALID("k.txt: its extension", Program::from_file(Save("k.txt", kGlsl)));
  EXPECT_INVALID("magic number", Program::from_file(Save("k.spv", kGlsl)));
  for (const std::string name : {"k.comp", "k.hlsl", "k.spv", "k.spvasm"}) {
    EXPECT_INVALID(name + ": is empty", Program::from_file(Save(name, "")));
  }
  EXPECT_INVALID("k.comp: has no function \"main\"",
                 Program::from_source("#version 450\n", "k.comp"));
  EXPECT_FAILURE(kResourceExhausted, "16 MiB",
                 Program::from_file("/dev/zero", {.language = Language::kGlsl}));
}

TEST_F(FrontEnd, ByteSwappedSpirvIsTheSameProgram) {
  const std::string binary = BinaryOf(Program::from_source(kGlsl));
  std::string swapped = binary;
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(BinaryOf(Program::from_file(Save("k.spv", swapped))), binary);
}

TEST_F(FrontEnd, SpirvCutAtAnyByteIsRefused) {
  const std::string binary = BinaryOf(Program::from_source(Assembly(), "k.spvasm"));
  for (size_t size = 4; size < binary.size(); ++size) {
    EXPECT_INVALID("truncated", Program::from_spirv({binary.data(), size})) << size;
  }
}

TEST_F(FrontEnd, IncludesAndDefinesNeedNoExtension) {
  Save("lib/base.h", "#pragma once\nconst uint kBase = 10;");
  Save("src/near/next.h", "\xef\xbb\xbf#include <base.h>\r\n#define NEXT 5");
  Save("src/near/first.h", "#include \"next.h\"\n#include \"base.h\"\n");
  const std::string path =
      Save("src/k.comp",
           "#version 450\n#include \"near/first.h\"\n"
           "layout(local_size_x = kBase + NEXT + FLAG + SIZE) in;\nvoid main() {}\n");
  EXPECT_EQ(WidthOf(Program::from_file(
                path, {.defines = {"FLAG", "SIZE=2*8"}, .include_folders = {folder_ / "lib"}})),
            32U);
  EXPECT_FAILURE(kNotFound, "next.h:1: the included file \"base.h\" was not found",
                 Program::from_file(path));
  EXPECT_INVALID("NAME=VALUE", Program::from_file(path, {.defines = {"1A=2"}}));
  EXPECT_INVALID("no preprocessor",
                 Program::from_source(Assembly(), "k.spvasm", {.defines = {"A"}}));
}

TEST_F(FrontEnd, AnIncludeCycleIsAnErrorUnlessGuarded) {
  const std::string path = Save("k.comp", "#include \"a.h\"\nvoid main() {}\n");
  Save("a.h", "#include \"b.h\"\n");
  Save("b.h", "#include \"a.h\"\n");
  EXPECT_INVALID("cycle", Program::from_file(path));
  Save("b.h", "#ifndef B\n#define B\n#include \"a.h\"\n#endif\n");
  EXPECT_EQ(WidthOf(Program::from_file(path)), 1U);
}

TEST_F(FrontEnd, ErrorsGiveTheFileAndLine) {
  Save("bad.h", "\n\nint value = absent;\n");
  EXPECT_INVALID("bad.h:3: 'absent' : undeclared",
                 Program::from_file(Save("k.comp", "#include \"bad.h\"\n")));
  EXPECT_INVALID("k.comp:3: 'b'",
                 Program::from_source("#version 450\r\nvoid main() {\r\nint a = b; }", "k.comp",
                                      {.defines = {"A"}}));
  EXPECT_INVALID("k.hlsl:2: 'b'", Program::from_source("void main() {\nint a = b; }", "k.hlsl"));
  EXPECT_INVALID("k.spvasm:13: ", Program::from_source(Assembly("", "OpAbsent\n"), "k.spvasm"));
  EXPECT_INVALID(
      "k.spvasm:14: invalid SPIR-V",
      Program::from_source(Assembly("", "\n%sum = OpFAdd %uint %one %one\n"), "k.spvasm"));
}

TEST_F(FrontEnd, ErrorsOfTheWholeProgramNameTheirCause) {
  EXPECT_INVALID("k.comp:2: compute kernels need #version 420",
                 Program::from_source("\n#version 110\nvoid main() {}", "k.comp"));
  EXPECT_INVALID("k.comp: No function definition (body) found: absent(",
                 Program::from_source("void absent(); void main() { absent(); }", "k.comp"));
}

TEST_F(FrontEnd, TheSpirvVersionIsChosenUnlessAskedFor) {
  EXPECT_EQ(VersionOf(Program::from_source(kGlsl)), 0x10300U);
  EXPECT_EQ(VersionOf(Program::from_source(kGlsl, "k.comp", {.spirv_version = 0x10000})), 0x10000U);
  EXPECT_EQ(VersionOf(Program::from_source(Assembly(), "k.spvasm")), 0x10400U);
  EXPECT_EQ(VersionOf(Program::from_source("; SPIR-V\n; Version: 1.5\n" + Assembly(), "k.spvasm")),
            0x10500U);
  const std::string old =
      Assembly("%block = OpTypeStruct %uint\n", "", "OpDecorate %block BufferBlock\n");
  EXPECT_EQ(VersionOf(Program::from_source(old, "k.spvasm")), 0x10000U);
  EXPECT_INVALID("BufferBlock", Program::from_source(old, "k.spvasm", {.spirv_version = 0x10400}));
}

TEST_F(FrontEnd, HlslRegistersOfDifferentLettersNeverAlias) {
  const std::string body =
      "\n[numthreads(8, 1, 1)] void run() { result[0] = scale * source[0] + raw.Load(0); }";
  const auto bindings = [&](const std::string& declarations) {
    const BindingPlan plan =
        reflect(Program::from_source(declarations + body, "k.hlsl", {.entry_point = "run"}));
    return std::vector{plan.at("source").binding, plan.at("raw").binding, plan.at("result").binding,
                       plan.at("scale").binding};
  };
  const auto declare = [](const std::vector<std::string>& places) {
    return "StructuredBuffer<float> source" + places[0] + "; ByteAddressBuffer raw" + places[1] +
           "; RWStructuredBuffer<float> result" + places[2] + "; cbuffer Settings" + places[3] +
           " { float scale; };";
  };
  EXPECT_THAT(
      bindings(declare({":register(t0)", ":register(t1)", ":register(u0)", ":register(b0)"})),
      ::testing::ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(
      bindings(declare({":register(t7)", ":register(t1)", ":register(u0)", ":register(b4)"})),
      ::testing::ElementsAre(7, 1, 0, 4));
  EXPECT_THAT(bindings("RWByteAddressBuffer unused;" + declare({"", "", "", ""})),
              ::testing::ElementsAre(0, 1, 2, 3));
  EXPECT_INVALID("both have register t2",
                 bindings(declare({":register(t2)", ":register(t2)", "", ""})));
  EXPECT_INVALID("has no function \"main\"",
                 Program::from_source(declare({"", "", "", ""}) + body, "k.hlsl"));
}

TEST_F(FrontEnd, HlslPushConstantsAreParametersOrRefused) {
  const auto plan_of = [&](const std::string& declaration) {
    return reflect(Program::from_file(
        Save("k.hlsl", "struct Params { float a; uint n; };\n" + declaration +
                           "\nRWStructuredBuffer<float> result;"
                           "[numthreads(8, 1, 1)] void main() { result[p.n] = p.a; }")));
  };
  Save("p.h", "[[vk::push_constant]] Params p;\n");
  for (const char* declaration :
       {"[[vk::push_constant]] Params p;", "[[ vk::push_constant ]] // Note.\nconst Params\np;",
        "[[vk::push_constant]] ConstantBuffer<Params> p;", "#include \"p.h\""}) {
    const BindingPlan plan = plan_of(declaration);
    EXPECT_EQ(plan.bindings.size(), 1U) << declaration;
    EXPECT_EQ(plan.parameter("n").offset, 4U) << declaration;
  }
  EXPECT_INVALID("k.hlsl:3: [[vk::push_constant]] cannot",
                 plan_of("#define PUSH [[vk::push_constant]]\nPUSH Params p;"));
  EXPECT_INVALID("k.hlsl:2: [[vk::push_constant]] cannot",
                 plan_of("[[vk::push_constant]] struct Other { float a; uint n; } p;"));
}

TEST_F(FrontEnd, HlslMayPassBuffersToFunctions) {
  const BindingPlan plan = reflect(Program::from_source(R"(
    StructuredBuffer<float> source : register(t0);
    RWStructuredBuffer<float> result : register(u0);
    float First(StructuredBuffer<float> values) { return values[0]; }
    [numthreads(8, 1, 1)] void main() { result[0] = First(source); })",
                                                        "k.hlsl"));
  EXPECT_EQ(plan.at("source").role, Role::kInput);
  EXPECT_EQ(plan.at("result").role, Role::kOutput);
}

TEST_F(FrontEnd, DeepSourceIsRefusedBeforeGlslangParsesIt) {
  constexpr int kDeep = 20'000;
  for (const char* name : {"k.comp", "k.hlsl"}) {
    for (const std::string& statement :
         {"a = " + Repeat("(", kDeep) + "1" + Repeat(")", kDeep) + ";",
          Repeat("if(a>0)", kDeep) + ";", Repeat("{", kDeep) + Repeat("}", kDeep),
          Repeat("if(a>0);else ", 1000) + ";", "a = a" + Repeat("+a", kDeep) + ";",
          "a = " + Repeat("~", kDeep) + "a;"}) {
      EXPECT_FAILURE(kResourceExhausted, name + std::string(":2: "),
                     Program::from_source("void main() { int a = 0;\n" + statement + "}", name))
          << statement.substr(0, 20);
    }
  }
}

TEST_F(FrontEnd, ControlFlowHasOneBudgetForTheWholeProgram) {
  const std::string nest = Repeat("if (a > 0) {", 250) + Repeat("}", 250);
  EXPECT_FAILURE(kResourceExhausted, "too many blocks",
                 Program::from_source("int a; void main() {" + Repeat(nest, 8) + "}"));
}

TEST_F(FrontEnd, SourceWithinTheLimitsCompiles) {
  const std::string body = Repeat("if (a > @) {", 40) + Repeat("}", 40) +
                           Repeat("if (a == @) a++;", 300) + "a = " + Repeat("(", 250) + "a" +
                           Repeat(")", 250) + Repeat("+a", 10'000) + ";";
  for (const char* name : {"k.comp", "k.hlsl"}) {
    EXPECT_THAT(Program::from_source("void main() { int a = 0;" + body + "}", name).entry_points(),
                ::testing::ElementsAre("main"));
  }
}

TEST_F(FrontEnd, RunawayMacrosAreRefusedBeforeTheyAreExpanded) {
  Save("twice.h", "#define TWICE(x) x x\n");
  for (const std::string& text :
       {"#define M0 ;\n" + Repeat("#define M$ M@ M@\n", 60) + "M60",
        "#define M0(x) x\n" + Repeat("#define M$(x) M@(x) M@(x)\n", 60) + "M60(;)",
        "#include \"twice.h\"\n" + Repeat("TWICE(", 60) + ";" + Repeat(")", 60),
        "#define F(x) x\n" + Repeat("F(", 100'000) + Repeat(")", 100'000),
        "#if " + Repeat("(", 100'000) + "\n#endif"}) {
    EXPECT_FAILURE(kResourceExhausted, "limit", Program::from_file(Save("k.comp", text)))
        << text.substr(0, 20);
  }
}

TEST_F(FrontEnd, DeepSpirvIsRefusedBeforeTheValidatorSeesIt) {
  const auto assemble = [](const std::string& text) {
    return Program::from_source(text, "k.spvasm");
  };
  EXPECT_FAILURE(
      kResourceExhausted, "types are nested",
      assemble(Assembly("%t0 = OpTypeStruct\n" + Repeat("%t$ = OpTypeArray %t@ %one\n", 5000))));
  EXPECT_FAILURE(
      kResourceExhausted, "members",
      assemble(Assembly("%t0 = OpTypeStruct\n" + Repeat("%t$ = OpTypeStruct %t@ %t@\n", 60))));
  EXPECT_FAILURE(
      kResourceExhausted, "control flow is nested",
      assemble(Assembly(
          "",
          Repeat("OpSelectionMerge %m@ None\nOpBranchConditional %true %b@ %m@\n%b@ = OpLabel\n",
                 5000))));
  EXPECT_FAILURE(kResourceExhausted, "blocks",
                 assemble(Assembly("", Repeat("OpBranch %b@\n%b@ = OpLabel\n", 70'000))));
  EXPECT_FAILURE(
      kResourceExhausted, "calls are nested",
      assemble(Assembly(Repeat("%f@ = OpFunction %void None %signature\n%l@ = OpLabel\n"
                               "%r@ = OpFunctionCall %void %f$\nOpReturn\nOpFunctionEnd\n",
                               5000))));
  std::string binary = BinaryOf(assemble(Assembly()));
  std::memset(&binary[12], 0xff, 4);
  EXPECT_FAILURE(kResourceExhausted, "id bound", Program::from_spirv(binary));
}

}  // namespace
}  // namespace davit::test
