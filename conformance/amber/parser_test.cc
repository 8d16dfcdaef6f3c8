#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "conformance/amber/features.h"
#include "conformance/amber/half.h"
#include "conformance/amber/script.h"
#include "conformance/amber/temporary_folder.h"
#include "conformance/amber/tokens.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace davit::amber {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Adds the command that every script needs.
Script Parsed(const std::string& text, const std::string& file = "t.amber") {
  return ParseScript(file, text + "\nBUFFER z DATA_TYPE int8 DATA 0 END\nEXPECT z IDX 0 EQ 0");
}

template <typename T>
std::vector<T> Contents(const std::string& text, const std::string& file = "t.amber") {
  const Bytes bytes = Parsed(text, file).buffers.at("b").bytes;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

std::string ErrorOf(const std::string& text) {
  try {
    ParseScript("t.amber", text);
  } catch (const CaseError& error) {
    return error.what();
  }
  return "no error";
}

const char* const kPipelineStart = R"(SHADER compute s GLSL
END
BUFFER b DATA_TYPE uint32 SIZE 4 FILL 0
PIPELINE compute p
)";

TEST(AmberParser, IntegersWrapAndHexadecimalIsAValue) {
  EXPECT_THAT(Contents<int8_t>("BUFFER b DATA_TYPE int8 DATA -1 0x80 257 END"),
              ElementsAre(-1, -128, 1));
  EXPECT_THAT(Contents<uint64_t>("BUFFER b DATA_TYPE uint64 DATA 18446744073709551615 END"),
              ElementsAre(UINT64_MAX));
  EXPECT_THAT(Contents<float>("BUFFER b DATA_TYPE float DATA 0x10 12. .5 -2.5e1 3 END"),
              ElementsAre(16, 12, 0.5, -25, 3));
}

TEST(AmberParser, HalvesRoundTowardZero) {
  EXPECT_THAT(Contents<uint16_t>("BUFFER b DATA_TYPE float16 DATA 2.4 -0.0 65504 END"),
              ElementsAre(0x40cc, 0x8000, 0x7bff));
}

TEST(Half, EveryValueSurvivesARoundTripAndTiesGoToEven) {
  for (uint16_t bits = 0; bits < 0x7c00; ++bits) {
    ASSERT_EQ(ToHalf(FromHalf(bits)), bits);
    const double next = bits == 0x7bff ? 65536 : FromHalf(bits + 1);
    ASSERT_EQ(ToHalf(-(FromHalf(bits) + next) / 2), 0x8000 + bits + (bits & 1));
  }
}

TEST(AmberParser, VectorsMatricesAndArraysArePadded) {
  EXPECT_THAT(Contents<float>("BUFFER b DATA_TYPE vec3<float> DATA 1 2 3 4 5 6 END"),
              ElementsAre(1, 2, 3, 0, 4, 5, 6, 0));
  EXPECT_THAT(Contents<float>("BUFFER b DATA_TYPE mat3x2<float> DATA 1 2 3 4 5 6 END"),
              ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(Contents<float>("BUFFER b DATA_TYPE mat2x2<float> STD140 DATA 1 2 3 4 END"),
              ElementsAre(1, 2, 0, 0, 3, 4, 0, 0));
  EXPECT_THAT(Contents<int32_t>("BUFFER b DATA_TYPE int32[] STD140 SIZE 2 FILL 7"),
              ElementsAre(7, 0, 0, 0, 7, 0, 0, 0));
  EXPECT_THAT(Contents<int32_t>("BUFFER b DATA_TYPE int32 STD140 SIZE 2 FILL 7"),
              ElementsAre(7, 7));
}

TEST(AmberParser, StructsAlignTheirMembersOrPlaceThemAsTold) {
  EXPECT_THAT(Contents<int32_t>("STRUCT s\n int32 a\n vec3<int32> v\n int32 c\nEND\n"
                                "BUFFER b DATA_TYPE s DATA 1 2 3 4 5 END"),
              ElementsAre(1, 0, 0, 0, 2, 3, 4, 5));
  EXPECT_THAT(Contents<int32_t>("STRUCT s STRIDE 12\n int32 a OFFSET 4\nEND\n"
                                "STRUCT t\n s inner\n int32 c\nEND\n"
                                "BUFFER b DATA_TYPE t DATA 1 2 END"),
              ElementsAre(0, 1, 0, 2));
}

TEST(AmberParser, FormatsAreTypes) {
  EXPECT_THAT(Contents<uint8_t>("BUFFER b DATA_TYPE R8G8B8A8_UNORM DATA 1 2 3 4 END"),
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Contents<uint16_t>("BUFFER b DATA_TYPE R5G6B5_UNORM_PACK16 WIDTH 1 HEIGHT 2 FILL 9"),
              ElementsAre(9, 9));
  EXPECT_EQ(Parsed("BUFFER b FORMAT R32G32B32_SFLOAT").buffers.at("b").layout.stride, 16U);
}

TEST(AmberParser, SeriesCount) {
  EXPECT_THAT(Contents<int16_t>("BUFFER b DATA_TYPE int16 SIZE 3 SERIES_FROM 1 INC_BY -2"),
              ElementsAre(1, -1, -3));
  EXPECT_THAT(Contents<double>("BUFFER b DATA_TYPE double SIZE 2 SERIES_FROM 0.5 INC_BY 0.25"),
              ElementsAre(0.5, 0.75));
}

TEST(AmberParser, FilesAreFoundBesideTheScript) {
  const TemporaryFolder folder;
  folder.Write("numbers.txt", "# Two.\n1 0x2");
  folder.Write("raw.bin", "\x01\x02\x03");
  const std::string file = folder.path() / "t.amber";
  EXPECT_THAT(Contents<int32_t>("BUFFER b DATA_TYPE int32 SIZE 3 FILE TEXT numbers.txt", file),
              ElementsAre(1, 2, 0));
  EXPECT_THAT(Contents<uint8_t>("BUFFER b DATA_TYPE uint8 SIZE 3 FILE BINARY \"raw.bin\"", file),
              ElementsAre(1, 2, 3));
}

TEST(AmberParser, TakesAByteOrderMarkCarriageReturnsAndContinuations) {
  const Script script = Parsed(
      "\xef\xbb\xbf#!amber\r\nSHADER compute s GLSL # Note.\r\n#define BLEND\r\nEND # Note.\r\n"
      "PIPELINE compute p\r\n ATTACH s \\\r\n SPECIALIZE 3 AS float 1.0\r\nEND\r\nRUN p 1 2 3\r\n");
  EXPECT_EQ(script.shaders.at("s").source, "#define BLEND\r\n");
  EXPECT_EQ(script.pipelines.at("p").constants.at(3), 0x3f800000U);
  EXPECT_EQ(script.blocks[0].commands[0].line, 9U);
  EXPECT_THAT(std::get<amber::Run>(script.blocks[0].commands[0].action).grid, ElementsAre(1, 2, 3));
}

TEST(AmberParser, OffsetsAddUpForEachBufferOfAnArray) {
  const Script script =
      Parsed(kPipelineStart + std::string("ATTACH s\nBIND BUFFER_ARRAY b b AS storage_dynamic "
                                          "DESCRIPTOR_SET 1 BINDING 2 OFFSET 0 4 "
                                          "DESCRIPTOR_OFFSET 4 8 DESCRIPTOR_RANGE -1 4\nEND"));
  const std::vector<BoundRange>& ranges = script.pipelines.at("p").bindings.at({1, 2});
  ASSERT_EQ(ranges.size(), 2U);
  EXPECT_EQ(ranges[0].offset, 4U);
  EXPECT_FALSE(ranges[0].size);
  EXPECT_EQ(ranges[1].offset, 12U);
  EXPECT_EQ(ranges[1].size, 4U);
}

TEST(AmberParser, FeaturesBecomeCapabilities) {
  EXPECT_THAT(Parsed("DEVICE_FEATURE shaderInt64\nDEVICE_EXTENSION VK_KHR_spirv_1_4\n"
                     "DEVICE_FEATURE Storage8BitFeatures.storagePushConstant8\n"
                     "DEVICE_EXTENSION VK_unheard_of")
                  .capabilities,
              ElementsAre("int64", "int8", "VK_unheard_of"));
  const Script script =
      Parsed(kPipelineStart + std::string("ATTACH s\nSUBGROUP s\nREQUIRED_SIZE 16\nEND\nEND"));
  EXPECT_THAT(script.capabilities, ElementsAre(kSubgroups));
  EXPECT_EQ(script.pipelines.at("p").subgroup_size, 16U);
}

TEST(AmberParser, ErrorsGiveTheLineAndTheCause) {
  const std::string pipeline = kPipelineStart;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "1: the case has no RUN"},
      {"\n\nSHADER compute s GLSL\nvoid main() {}", "3: SHADER has no END"},
      {"BUFFER b DATA_TYPE int32 DATA\n1\n2.5\nEND", "3: expected an integer, but found \"2.5\""},
      {"BUFFER b DATA_TYPE int32 DATA\n1", "1: BUFFER has no END"},
      {"BUFFER b DATA_TYPE vec2<float> DATA 1 END", "1: the data has 1 numbers"},
      {"BUFFER b DATA_TYPE vec5<float> DATA END", "1: \"vec5<float>\" is no type"},
      {"BUFFER b DATA_TYPE double SIZE 4000000000 FILL 0", "1: the buffer is past the limit"},
      {"BUFFER b DATA_TYPE int8 SIZE 1 FILE TEXT absent.txt", "1: cannot read absent.txt"},
      {"BUFFER b DATA_TYPE int8 SIZE 1 FILL 0 0", "1: expected the end of the line"},
      {"VIRTUAL_FILE ../escape\nEND", "1: a virtual file's path must be relative"},
      {"IMAGE picture", "1: \"IMAGE\" is not supported"},
      {"RUN p 1 1 1", "1: no pipeline \"p\" is declared"},
      {pipeline + "END", "5: the pipeline \"p\" has no ATTACH"},
      {pipeline + "ATTACH s\nEND\nRUN p 1 -1 1", "7: expected a number of workgroups"},
      {pipeline + "ATTACH s\nEND\nBUFFER b FORMAT R8_UINT", "7: there already is a buffer"},
      {pipeline + "ATTACH s\nEND\nEXPECT b IDX 0 EQ", "7: expected an integer"},
  };
  for (const auto& [text, error] : cases)
    EXPECT_THAT(ErrorOf(text), StartsWith("t.amber:" + error));
}

TEST(AmberParser, EveryTruncationIsAnErrorWithAPlace) {
  const std::string text = kPipelineStart + std::string(R"(ATTACH s SPECIALIZE 1 AS int32 2
BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
STRUCT t
  mat2x2<float> m MATRIX_STRIDE 16
END
BUFFER c DATA_TYPE R8G8_UINT DATA 1 2 END
REPEAT 2
  EXPECT b IDX 0 TOLERANCE 1% EQ 0
END)");
  EXPECT_EQ(ErrorOf(text), "no error");
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_THAT(ErrorOf(text.substr(0, size)), HasSubstr("t.amber:"));
  }
}

}  // namespace
}  // namespace davit::amber
