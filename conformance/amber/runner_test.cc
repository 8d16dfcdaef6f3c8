#include "conformance/amber/runner.h"

#include <cstddef>
#include <sstream>
#include <string>

#include "conformance/outcome.h"
#include "davit/davit.hpp"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit::amber {
namespace {

using testing::HasSubstr;

// "ok", or why not.
std::string Result(const std::string& text) {
  const conformance::Outcome outcome = RunCase(Backend::open("null"), "t.amber", text, false);
  return outcome.verdict == conformance::Verdict::kPassed ? "ok" : outcome.reason;
}

bool Holds(const std::string& type, const std::string& data, const std::string& expectation) {
  const std::string result =
      Result("BUFFER b DATA_TYPE " + type + " DATA " + data + " END\nEXPECT b " + expectation);
  EXPECT_THAT(result, testing::AnyOf("ok", testing::StartsWith("t.amber:2: \"b\" at byte")));
  return result == "ok";
}

const char* const kAdder = R"(#version 450
layout(constant_id = 0) const uint kTerm = 1;
layout(binding = 0) buffer B { uint value; };
void main() { value += kTerm; }
)";

// Runs the shader "s" once on a buffer that holds 41.
std::string RunOnce(const std::string& attach = "") {
  return "BUFFER b DATA_TYPE uint32 DATA 41 END\nPIPELINE compute p\nATTACH s " + attach +
         "\nBIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0\nEND\nRUN p 1 1 1\n";
}

TEST(AmberExpect, EachComparatorHoldsAndFails) {
  for (const char* holds : {"EQ -5", "NE 5", "LT 0", "LE -5", "GT -6", "GE -5"}) {
    EXPECT_TRUE(Holds("int16", "-5", std::string("IDX 0 ") + holds)) << holds;
  }
  for (const char* fails : {"EQ 5", "NE -5", "LT -5", "LE -6", "GT -5", "GE 0"}) {
    EXPECT_FALSE(Holds("int16", "-5", std::string("IDX 0 ") + fails)) << fails;
  }
}

TEST(AmberExpect, WideIntegersAreComparedExactly) {
  EXPECT_FALSE(Holds("uint64", "9007199254740993", "IDX 0 EQ 9007199254740992"));
}

TEST(AmberExpect, OffsetsAreBytesAndValuesStepOverPadding) {
  EXPECT_TRUE(Holds("vec3<float>", "1 2 3 4 5 6 7 8 9", "IDX 16 EQ 4 5 6 7"));
  EXPECT_FALSE(Holds("float", "1 2", "IDX 4 EQ 2 0"));
}

TEST(AmberExpect, TolerancesAreAbsoluteOrPerCent) {
  EXPECT_TRUE(Holds("float", "101", "IDX 0 TOLERANCE 1 EQ 100"));
  EXPECT_FALSE(Holds("float", "101.5", "IDX 0 TOLERANCE 1 EQ 100"));
  EXPECT_TRUE(Holds("float", "203", "IDX 0 TOLERANCE 2% EQ 200"));
  EXPECT_FALSE(Holds("float", "10.5", "IDX 0 TOLERANCE 2 % EQ 10"));
}

TEST(AmberExpect, NanIsNearNoNumber) {
  EXPECT_FALSE(Holds("float", "nan", "IDX 0 TOLERANCE 1000 EQ 1"));
  EXPECT_FALSE(Holds("float", "nan", "IDX 0 LT 1"));
  EXPECT_FALSE(Holds("float", "1", "IDX 0 EQ inf"));
  EXPECT_TRUE(Holds("float", "nan inf", "IDX 0 EQ nan inf"));
}

TEST(AmberExpect, ColoursFollowTheFormatsChannels) {
  EXPECT_TRUE(Holds("B8G8R8A8_UNORM", "1 2 3 4", "IDX 0 0 SIZE 1 1 EQ_RGBA 3 2 1 4"));
  EXPECT_FALSE(Holds("B8G8R8A8_UNORM", "1 2 3 4", "IDX 0 0 SIZE 1 1 EQ_RGB 1 2 3"));
}

TEST(AmberExpect, BuffersAreComparedExactlyOrByDistance) {
  const std::string buffers =
      "BUFFER a DATA_TYPE vec4<uint8> DATA 0 0 0 0 END\n"
      "BUFFER b DATA_TYPE vec4<uint8> DATA 0 0 64 0 END\n"
      "BUFFER c DATA_TYPE uint32 DATA 0 END\nEXPECT a ";
  EXPECT_THAT(Result(buffers + "EQ_BUFFER b"), HasSubstr("at byte 2 is 0, but \"b\" has 64"));
  EXPECT_THAT(Result(buffers + "EQ_BUFFER c"), HasSubstr("different types"));
  EXPECT_EQ(Result(buffers + "RMSE_BUFFER b TOLERANCE 32"), "ok");
  EXPECT_THAT(Result(buffers + "RMSE_BUFFER b TOLERANCE 31.9"), HasSubstr("apart"));
  EXPECT_EQ(Result(buffers + "EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.25"), "ok");
  EXPECT_THAT(Result(buffers + "EQ_HISTOGRAM_EMD_BUFFER b TOLERANCE 0.24"), HasSubstr("apart"));
}

TEST(AmberRunner, DerivesRepeatsAndCopies) {
  EXPECT_EQ(Result("SHADER compute s GLSL\n" + std::string(kAdder) + "END\n" + RunOnce() + R"(
BUFFER saved FORMAT R32_UINT
DERIVE_PIPELINE q FROM p
  ATTACH s SPECIALIZE 0 AS uint32 100 SPECIALIZE 9 AS uint32 0
END
COPY b TO saved
REPEAT 3
  RUN q 1 1 1
END
EXPECT b IDX 0 EQ 342
COPY saved TO b
RUN p 1 1 1
EXPECT b IDX 0 EQ 43
EXPECT saved IDX 0 EQ 42)"),
            "ok");
}

TEST(AmberRunner, VirtualFilesIncludeEachOther) {
  EXPECT_EQ(Result(R"(VIRTUAL_FILE "lib/term.hlsl"
static const uint kTerm = 5;
END
VIRTUAL_FILE lib/main.hlsl
#include "term.hlsl"
[[vk::binding(0)]] RWStructuredBuffer<uint> values;
[numthreads(1, 1, 1)] void add() { values[0] += kTerm; }
END
SHADER compute s HLSL VIRTUAL_FILE lib/main.hlsl
)" + RunOnce("ENTRY_POINT add") +
                   "EXPECT b IDX 0 EQ 46"),
            "ok");
}

TEST(AmberRunner, TakesSpirvAsHexadecimalBytes) {
  const Program program = Program::from_source(kAdder);
  std::ostringstream text;
  text << "SHADER compute s SPIRV-HEX\n" << std::hex;
  for (const std::byte byte : program.code().span()) text << "0x" << static_cast<int>(byte) << " ";
  EXPECT_EQ(Result(text.str() + "\nEND\n" + RunOnce() + "EXPECT b IDX 0 EQ 42"), "ok");
}

TEST(AmberRunner, FaultsOfShadersAndBindingsHaveAPlace) {
  EXPECT_THAT(Result("\nSHADER compute s GLSL\n#version 450\nnonsense\nEND\n" + RunOnce()),
              testing::StartsWith("t.amber:2: "));
  EXPECT_THAT(Result("SHADER compute s GLSL\n" + std::string(kAdder) +
                     "END\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1"),
              testing::AllOf(testing::StartsWith("t.amber:10: "), HasSubstr("has no BIND")));
}

}  // namespace
}  // namespace davit::amber
