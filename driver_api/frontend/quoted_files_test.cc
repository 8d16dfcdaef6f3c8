#include <gtest/gtest.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "driver_api/plans/kernel.h"
#include "driver_api/testing/native_fixture.h"
#include "native/ptx/place.h"

namespace davit::driver {
namespace {

// What a plugin would quote, or "none" if it is not given that file.
std::string QuotedLine(const DavitProgram& program, absl::string_view path, size_t line,
                       bool checked = true) {
  const DavitKernel given = {
      .size = sizeof(given), .format = program.format, .code = program.code, .name = program.name};
  const auto kernel = Kernel::Check(&given, {.checked = checked});
  if (!kernel.ok()) return kernel.status().ToString();
  const DavitKernel& raw = (*kernel)->raw();
  for (const DavitSourceFile& file : absl::MakeSpan(raw.sources, raw.source_count)) {
    if (file.path != path) continue;
    const std::vector<std::string> lines = absl::StrSplit(
        absl::string_view(static_cast<const char*>(file.text.data), file.text.size), '\n');
    return lines.at(line - 1);
  }
  return "none";
}

using Quoting = NativeFrontEnd;
using CudaQuoting = CudaFrontEnd;

TEST_F(Quoting, ShadersCarryTheirTextAndTheirIncludes) {
  // Longer than one instruction can hold.
  const std::string filler = "// " + std::string(300'000, 'x') + "\n";
  const std::string path = Save("k.comp", absl::StrCat("#version 450\n#include \"part.glsl\"\n",
                                                       filler, "void main() { f(); }\n"));
  for (const uint32_t version : {0x10000, 0x10300}) {
    const std::string part = Save("part.glsl", "// Part.\r\nvoid f() {}\r\n");
    const DavitProgramDesc desc = {
        .size = sizeof(desc), .path = path.c_str(), .spirv_version = version};
    const auto program = Must(CreateProgram(&desc));
    Save("part.glsl", "// Edited since.\n\n");
    EXPECT_EQ(QuotedLine(*program, path, 1), "#version 450");
    EXPECT_EQ(QuotedLine(*program, path, 4), "void main() { f(); }");
    EXPECT_EQ(QuotedLine(*program, part, 2), "void f() {}");
    EXPECT_EQ(QuotedLine(*program, path, 1, /*checked=*/false), "none");
  }
}

TEST_F(Quoting, LinesHaveTheNumbersThatDirectivesGiveThem) {
  const auto program =
      Must(Try({.text = "// Prelude.\n#line 7\n[numthreads(1, 1, 1)]\nvoid main() {}\n"
                        "#line 8 \"other.hlsl\"\n// Not here.\n",
                .file = "k.hlsl"}));
  EXPECT_EQ(QuotedLine(*program, program->name, 8), "void main() {}");
}

TEST_F(Quoting, SpirvGivesDebugSourcesOrNamesFilesOnDisk) {
  Save("beside.slang", "one\ntwo\n");
  ASSERT_EQ(mkfifo((folder_ / "pipe").c_str(), 0600), 0);
  const auto program = Must(Try({.text = R"(
      OpCapability Shader
      OpExtension "SPV_KHR_non_semantic_info"
      %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      %carried = OpString "carried.slang"
      %start = OpString "fir"
      %rest = OpString "st"
      %beside = OpString "beside.slang"
      %pipe = OpString "pipe"
      %void = OpTypeVoid
      %type = OpTypeFunction %void
      %source = OpExtInst %void %debug DebugSource %carried %start
      %more = OpExtInst %void %debug DebugSourceContinued %rest
      %main = OpFunction %void None %type
      %entry = OpLabel
      OpLine %pipe 1 0
      OpLine %beside 2 0
      OpReturn
      OpFunctionEnd)",
                                 .file = "k.spvasm"}));
  EXPECT_EQ(QuotedLine(*program, "carried.slang", 1), "first");
  EXPECT_EQ(QuotedLine(*program, "beside.slang", 2), "two");
  EXPECT_EQ(QuotedLine(*program, "pipe", 1), "none");
}

TEST_F(Quoting, PtxGivesItselfAndTheFilesThatItNames) {
  Save("made.cu", "// Its source.\n");
  const auto program = Must(Try({.text = ".version 7.0\n.target sm_70\n.address_size 64\n"
                                         ".entry k() { ret; }\n"
                                         ".file 1 \"made.cu\"\n.file 2 \"gone.cu\"\n",
                                 .file = "k.ptx"}));
  EXPECT_EQ(QuotedLine(*program, program->name, 4), ".entry k() { ret; }");
  EXPECT_EQ(QuotedLine(*program, "made.cu", 1), "// Its source.");
  EXPECT_EQ(QuotedLine(*program, "gone.cu", 1), "none");
}

TEST_F(Quoting, AHostsOwnSourcesStopTheReadingOfFiles) {
  Save("secret.cu", "// On disk.\n");
  const auto program = Must(Try({.text = ".version 7.0\n.target sm_70\n.address_size 64\n"
                                         ".entry k() { ret; }\n.file 1 \"secret.cu\"\n",
                                 .file = "k.ptx"}));
  const DavitSourceFile own = {.path = "own.cu", .text = {"x", 1}};
  DavitKernel given = {.size = sizeof(given),
                       .format = program->format,
                       .code = program->code,
                       .name = program->name,
                       .sources = &own};
  for (const uint64_t count : {0, 1}) {
    given.source_count = count;
    const auto kernel = Kernel::Check(&given, {.checked = true});
    ASSERT_TRUE(kernel.ok()) << kernel.status();
    EXPECT_EQ((*kernel)->raw().sources, &own);
    EXPECT_EQ((*kernel)->raw().source_count, count);
  }
  given.sources = nullptr;
  EXPECT_TRUE(absl::IsInvalidArgument(Kernel::Check(&given, {.checked = true}).status()));
}

TEST_F(CudaQuoting, SourceAndHeadersAreAsTheyWereCompiled) {
  const std::string header = Save("part.cuh", "__device__ void set(int* y) { *y = 1; }\n");
  const auto program =
      Must(Try({.text = "#include \"part.cuh\"\n__global__ void k(int* y) { set(y); }\n"}));
  Save("part.cuh", "// Edited since.\n");
  EXPECT_EQ(QuotedLine(*program, program->name, 2), "__global__ void k(int* y) { set(y); }");
  EXPECT_EQ(QuotedLine(*program, header, 1), "__device__ void set(int* y) { *y = 1; }");
}

TEST_F(CudaQuoting, ThePtxIsWhatRuns) {
  const auto program = Must(Try({.text = "__global__ void k(int* y) { *y = 1; }\n"}));
  const std::vector<std::string> lines =
      absl::StrSplit(CodeOf(*program, {.checked = true}).code, '\n');
  const auto target = std::ranges::find(lines, ".target sm_90, debug");
  ASSERT_NE(target, lines.end());
  EXPECT_EQ(QuotedLine(*program, native::NameOfPtx(program->name), target - lines.begin() + 1),
            *target);
}

}  // namespace
}  // namespace davit::driver
