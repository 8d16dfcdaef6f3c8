#include "compiler/spirv/support.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/compile.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::spirv {
namespace {

std::string SupportTable() {
  std::string table = "| Feature | Device capability | SPIR-V capabilities |\n|---|---|---|\n";
  const auto add_name = [](std::string* text, const Feature::Capability& each) {
    absl::StrAppend(text, "`", each.name, "`");
  };
  for (const Feature& feature : Features()) {
    const char* need = feature.device_capability;
    absl::StrAppend(&table, "| ", feature.description, " | ",
                    need == nullptr ? "" : absl::StrCat("`", need, "`"), " | ",
                    absl::StrJoin(feature.capabilities, ", ", add_name), " |\n");
  }
  return table;
}

absl::StatusOr<compiler::Interface> ReflectDeclaring(
    absl::string_view declarations, absl::Span<const DavitSpecialization> values = {}) {
  const std::string text = absl::StrCat("OpCapability Shader\n", declarations, R"(
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %total SpecId 0
    %uint = OpTypeInt 32 0
    %total = OpSpecConstant %uint 1
    %two = OpConstant %uint 2
    %length = OpSpecConstantOp %uint UDiv %total %two
    %array = OpTypeArray %uint %length
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %entry = OpLabel
    OpReturn
    OpFunctionEnd)");
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_VULKAN_1_3).Assemble(text, &words)) << text;
  return compiler::Reflect({.size = sizeof(DavitKernel),
                            .format = DAVIT_FORMAT_SPIRV,
                            .code = {words.data(), words.size() * sizeof(uint32_t)},
                            .specializations = values.data(),
                            .specialization_count = static_cast<uint32_t>(values.size())});
}

TEST(Support, ThePageEndsWithTheTable) {
  const char* path = std::getenv("DAVIT_SUPPORT_PAGE");  // NOLINT(concurrency-mt-unsafe)
  if (path == nullptr) GTEST_SKIP() << "DAVIT_SUPPORT_PAGE does not name docs/support.md";
  std::ostringstream page;
  page << std::ifstream(path).rdbuf();
  EXPECT_TRUE(absl::EndsWith(page.str(), "\n\n" + SupportTable()))
      << "Replace the table in " << path << " with:\n"
      << SupportTable();
}

TEST(Support, ADeclaredFeatureIsNeededOnce) {
  const auto interface =
      ReflectDeclaring("OpCapability GroupNonUniformVote\nOpCapability GroupNonUniformQuad");
  ASSERT_TRUE(interface.ok()) << interface.status();
  EXPECT_THAT(interface->capabilities, testing::ElementsAre("subgroups"));
}

TEST(Support, ALengthThatRoundsToZeroIsAnErrorOnlyOnceTheHostSpecialises) {
  EXPECT_TRUE(ReflectDeclaring("").ok());
  EXPECT_TRUE(ReflectDeclaring("", {{.id = 0, .bits = 3}}).ok());
  EXPECT_THAT(std::string(ReflectDeclaring("", {{.id = 0, .bits = 1}}).status().message()),
              testing::HasSubstr("the length 0"));
}

TEST(Support, OtherExtensionsAreRefusedByName) {
  for (const auto& [declaration, words] : {
           std::pair("OpExtension \"SPV_NV_mesh_shader\"", "SPV_NV_mesh_shader"),
           std::pair("OpCapability RayQueryKHR", "RayQueryKHR, of SPV_KHR_ray_query"),
       }) {
    const absl::Status status = ReflectDeclaring(declaration).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr(words));
  }
}

TEST(Support, WhatOnlyDescribesTheSourceOrAnUnusedImageDoesNoHarm) {
  EXPECT_TRUE(
      ReflectDeclaring("OpCapability ImageQuery\nOpExtension \"SPV_GOOGLE_user_type\"").ok());
}

}  // namespace
}  // namespace davit::spirv
