#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "driver_api/frontend/cuda/headers.h"
#include "driver_api/testing/native_fixture.h"

namespace davit::driver {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

constexpr const char* kStoresValue = "extern \"C\" __global__ void k(int* out) { *out = VALUE; }\n";

TEST_F(CudaFrontEnd, OneCompileGivesTheNamesAndTypesOfAnExternCKernel) {
  const auto program = Must(Try({R"(
struct Pixel { float r, g, b; };
struct Opaque;
enum class Mode : short { kOn };
typedef unsigned long long Count;
namespace tables { __constant__ float weights[3]; }
extern "C" __global__ void k(const float4* __restrict__ x, Pixel* image, Count n, Mode mode,
                             Pixel tint, float** rows, Opaque* handle, const int grid[][2]) {})"}));
  EXPECT_EQ(program->format, DAVIT_FORMAT_CUDA);
  ASSERT_EQ(program->variable_count, 1U);
  EXPECT_STREQ(program->variables[0].name, "tables::weights");
  EXPECT_STREQ(program->warnings, "");
  const NativeCode code = CodeOf(*program, {"sm_90"});
  EXPECT_THAT(ParametersOf(code),
              ElementsAre("x: const *11/16", "image: *0/12", "n: 9", "mode: 4", "tint: 0",
                          "rows: *9/8", "handle: *0/0", "grid: const *6/8"));
  EXPECT_THAT(code.code, Not(HasSubstr("davit_probe")));
  EXPECT_EQ(Compiles(), 1U);
}

TEST_F(CudaFrontEnd, KernelsThatMacrosHideOrMakeHaveTheirTypes) {
  const NativeCode code = CodeOf({R"(
#if 0
__global__ void absent(int* p) {}
extern "C" __global__ void k(int* wrong) {}
#else
extern "C" __global__ void k(short* right) {}
#endif
#define MAKE(name, T) extern "C" __global__ void name(const T* p) {}
MAKE(made, double)
__global__ void twice(int* a) {}
__global__ void twice(float* b) {})"});
  EXPECT_THAT(ParametersOf(code, "k"), ElementsAre("right: *4/2"));
  EXPECT_THAT(ParametersOf(code, "made"), ElementsAre(": const *12/8"));
  EXPECT_THAT(ParametersOf(code, "twice(float*)"), ElementsAre("b: *11/4"));
}

TEST_F(CudaFrontEnd, TemplateInstancesGoByName) {
  const std::string text = R"(
constexpr int kWide = 128;
typedef float real;
namespace ns { template <class T, int N> __global__ void scan(T* data) { *data = N; } })";
  const NativeCode code = CodeOf(
      {.text = text, .instances = {"ns::scan<real, kWide * 2>"}, .entry_point = "ns::scan<int,1>"});
  EXPECT_THAT(EntryNames(code), UnorderedElementsAre("ns::scan<float, 256>", "ns::scan<int, 1>"));
  EXPECT_THAT(ParametersOf(code, "ns::scan<real,kWide*2>"), ElementsAre("data: *11/4"));
  EXPECT_EQ(Compiles(), 1U);
  EXPECT_THAT(ErrorOf({.text = text, .entry_point = "scan"}),
              HasSubstr("name an instance, as in \"ns::scan<...>\""));
  EXPECT_THAT(ErrorOf({.text = text, .instances = {"ns::scan<half, 1>"}}),
              HasSubstr("k.cu: an instance names no kernel: identifier \"half\""));
}

TEST_F(CudaFrontEnd, ErrorsAndWarningsHaveTheUsersFileAndLine) {
  const std::string header = Save("inc/bad.h", "\n__device__ int f() { return 1 +; }");
  EXPECT_THAT(ErrorOf({"#include \"inc/bad.h\"\n__global__ void k() {}"}),
              AllOf(HasSubstr(header + ":2: expected an expression"), HasSubstr("return 1 +;")));
  EXPECT_THAT(ErrorOf({"\n#include \"absent.h\""}),
              AllOf(HasSubstr("k.cu:2: "), HasSubstr("include folders")));
  EXPECT_THAT(Must(Try({"__global__ void k() { int idle; }"}))->warnings,
              HasSubstr("k.cu(1): warning"));
}

TEST_F(CudaFrontEnd, LinesInThePtxNameTheFileAsTheHostDid) {
  std::filesystem::current_path(folder_);
  Save("body.h", "__global__ void k(int* out) { *out = 1; }");
  Save("relative.cu", "#include \"body.h\"");
  const DavitProgramDesc desc = {.size = sizeof(desc), .path = "relative.cu"};
  const NativeCode code = CodeOf(*Must(CreateProgram(&desc)));
  EXPECT_THAT(code.code, HasSubstr("\"./body.h\""));
  EXPECT_THAT(ParametersOf(code), ElementsAre("out: *6/4"));
}

TEST_F(CudaFrontEnd, LaterCompilesSeeTheFilesAsTheyWere) {
  Save("a/one.h", "#pragma once\n#include \"value.h\"\nstruct Once {};");
  Save("a/value.h", "#define A 1000");
  Save("b/two.h", "#include \"value.h\"\n#include \"../a/one.h\"");
  Save("b/value.h", "#define B 200");
  Save("new.h", "#define C 30");
  Save("old.h", "#define C 40");
  Save("made.h", "#define D 5");
  Save("binary.h", std::string(4, '\0'));
  const std::string folder = folder_ / "b";
  const auto program = Must(Try({.text = absl::StrCat(R"(
#include "a/one.h"
#include <two.h>
#define OLD "old.h"
#if __CUDA_ARCH__ < 900
#include OLD
#elif __has_include("new.h")
#include "new.h"
#else
#include "binary.h"
#endif
#define QUOTE(name) #name
#include QUOTE(made.h)
#define VALUE A + B + C + D
)",
                                                      kStoresValue),
                                 .options = {"-I", folder.c_str()}}));
  EXPECT_THAT(CodeOf(*program).code, HasSubstr(", 1235;"));
  std::filesystem::remove_all(folder_);
  EXPECT_THAT(CodeOf(*program, {"sm_80"}).code, HasSubstr(", 1245;"));
}

TEST_F(CudaFrontEnd, AProgramsCodeMakesItAgain) {
  const auto first = Must(Try({.text = std::string(kStoresValue), .options = {"-DVALUE=7"}}));
  const std::string code(static_cast<const char*>(first->code.data), first->code.size);
  const auto again = Must(Try({.text = code}));
  EXPECT_EQ(std::string(static_cast<const char*>(again->code.data), again->code.size), code);
  EXPECT_THAT(Try({.text = code, .options = {"-G"}}).status().message(), HasSubstr("own options"));
  EXPECT_THAT(Try({.text = code.substr(0, 40)}).status().message(), HasSubstr("cut short"));
}

TEST_F(CudaFrontEnd, AWarmStartCompilesNothingUntilAHeaderOrAnOptionChanges) {
  Save("value.h", "#define VALUE 71 + MORE");
  NativeSource source = {
      absl::StrCat("#define Q(x) #x\n#include Q(value.h)\n", kStoresValue), "k.cu", {"MORE=0"}};
  EXPECT_EXIT(_exit(Try(source).ok() ? 0 : 1), testing::ExitedWithCode(0), "");
  EXPECT_THAT(ParametersOf(CodeOf(source)), ElementsAre("out: *6/4"));
  EXPECT_EQ(Compiles(), 0U);
  Save("value.h", "#define VALUE 72 + MORE");
  EXPECT_THAT(CodeOf(source).code, HasSubstr(", 72;"));
  source.defines = {"MORE=max(1,10)"};
  EXPECT_THAT(CodeOf(source).code, HasSubstr(", 82;"));
}

TEST_F(CudaFrontEnd, AHeaderIsPackedThoughMacrosBuildItsAbsoluteName) {
  const std::string define = absl::StrCat("FOLDER=", folder_.string());
  const NativeSource source = {
      absl::StrCat("#define QUOTE(x) #x\n#define Q(x) QUOTE(x)\n#include Q(FOLDER/value.h)\n",
                   kStoresValue),
      "k.cu",
      {define.c_str()}};
  Save("value.h", "#define VALUE 71");
  EXPECT_THAT(CodeOf(source).code, HasSubstr(", 71;"));
  const std::string header = Save("value.h", "#define VALUE 72");
  const auto program = Must(Try(source));
  EXPECT_STREQ(program->warnings, "");
  std::filesystem::remove(header);
  EXPECT_THAT(CodeOf(*program, {"sm_80"}).code, HasSubstr(", 72;"));
  EXPECT_THAT(ErrorOf(source), HasSubstr("k.cu:3: cannot open source file"));
}

TEST_F(CudaFrontEnd, TheTargetChoosesTheBuild) {
  const auto program =
      Must(Try({"__device__ float f(float x) { return sinf(x); }\n"
                "__global__ void k(float* x) { *x = f(*x); }"}));
  EXPECT_THAT(CodeOf(*program).code,
              AllOf(Not(HasSubstr("sin.approx")), Not(HasSubstr(".visible .func"))));
  EXPECT_THAT(CodeOf(*program, {.linked = true, .fast_math = true}).code,
              AllOf(HasSubstr("sin.approx"), HasSubstr(".visible .func")));
  const NativeCode future = CodeOf(*program, {.architecture = "sm_990", .wants_cubin = true});
  EXPECT_EQ(future.format, DAVIT_FORMAT_PTX);
  EXPECT_GE(future.contents.target, 90U);
  EXPECT_THAT(LoadNative(program->format, program->code, "k.cu", {"sm_20"}).status().ToString(),
              HasSubstr("cannot compile for sm_20"));
  const NativeCode cubin = CodeOf(*program, {.architecture = "sm_80", .wants_cubin = true});
  EXPECT_EQ(cubin.format, DAVIT_FORMAT_CUBIN);
  const NativeCode alone = CodeOf({cubin.code, "k.cubin"});
  EXPECT_THAT(ParametersOf(alone, "k"), ElementsAre(": *11/4"));
  EXPECT_TRUE(alone.contents.globals.empty());
}

TEST_F(CudaFrontEnd, ACheckedBuildIsNotOptimisedWhateverTheOptionsSay) {
  const auto program = Must(Try({.text = "__global__ void k(float* x) {\n"
                                         "  float a[2] = {x[0], x[1]};\n"
                                         "  x[0] = a[2] * a[0] + a[1];\n"
                                         "}",
                                 .options = {"--dopt=on", "-w"}}));
  EXPECT_THAT(CodeOf(*program).code, Not(HasSubstr("debug")));
  EXPECT_THAT(CodeOf(*program, {.checked = true}).code,
              AllOf(HasSubstr("sm_90, debug"), HasSubstr("fma.rn.f32"),
                    HasSubstr("subscript out of range: 3 a 2 ")));
}

TEST_F(CudaFrontEnd, AUsersOptionsAreHonouredOrRefused) {
  Save("first.h", "#define VALUE (__cplusplus / 100)");
  const NativeCode code = CodeOf(
      {.text = absl::StrCat(kStoresValue, "__device__ void f() {}"),
       .options = {"-arch", "compute_80", "-std=c++20", "-rdc=true", "-G", "-include", "first.h"}},
      {"sm_90"});
  EXPECT_THAT(code.code,
              AllOf(HasSubstr("sm_80, debug"), HasSubstr(", 2020;"), HasSubstr(".visible .func")));
  EXPECT_THAT(ParametersOf(code), ElementsAre("out: *6/4"));
  EXPECT_EQ(code.warnings, "");
  const auto refusal = [&](const char* option) {
    return ErrorOf({.text = kStoresValue, .options = {option}, .architecture = "sm_90"});
  };
  EXPECT_THAT(refusal("-arch=sm_80"), HasSubstr("both sm_90 and sm_80"));
  EXPECT_THAT(refusal("-arch=native"), HasSubstr("\"native\" is no architecture"));
  EXPECT_THAT(refusal("-dlto"), HasSubstr("give no PTX"));
  EXPECT_THAT(refusal("-Xptxas=-O0"), HasSubstr("--ptxas-options would have no effect"));
  EXPECT_THAT(refusal("--use-pch=k.pch"), HasSubstr("precompiles no headers"));
  EXPECT_THAT(refusal("-I"), HasSubstr("needs a value"));
  EXPECT_THAT(refusal("-fnothing"), HasSubstr("unrecognized option -fnothing"));
}

TEST_F(CudaFrontEnd, ALimitOnRegistersGoesToEachKernelWithNoBoundsOfItsOwn) {
  const NativeCode code = CodeOf({.text = R"(
extern "C" __global__ void first() {}
extern "C" __global__ void __launch_bounds__(64) bounded(int* out) {}
extern "C" __global__ void last(int* out) {})",
                                  .options = {"-maxrregcount", "40"}});
  for (const char* kernel : {"first", "last"})
    EXPECT_THAT(std::string(code.ptx->FindFunction(kernel)->text), HasSubstr(".maxnreg 40\n{"));
  EXPECT_THAT(std::string(code.ptx->FindFunction("bounded")->text), Not(HasSubstr(".maxnreg")));
}

TEST_F(CudaFrontEnd, AFileMayLeanOnWhatNvccTakesForGranted) {
  EXPECT_THAT(CodeOf({"constexpr int Twice(int x) { return 2 * x; }\nint Unmarked() { return 1; }\n"
                      "__global__ void k(uint* n, float* x, __int128* wide) {\n"
                      "  *n = INT_MAX - Twice(Unmarked()); *x = -INFINITY; }"})
                  .code,
              AllOf(HasSubstr("2147483645"), HasSubstr("-8388608")));
  // And one for NVRTC may define those names itself.
  EXPECT_TRUE(Try({"typedef unsigned long uint64_t; const int INT_MAX = 1;"}).ok());
}

TEST_F(CudaFrontEnd, AnErrorThatARetryCuresDoesNotHideTheUsersOwn) {
  EXPECT_THAT(ErrorOf({"__device__ void f(char*);\n__global__ void k() { f(INT_MAX); }"}),
              AllOf(HasSubstr("k.cu:2: argument of type"), Not(HasSubstr("is undefined"))));
  EXPECT_THAT(ErrorOf({"__global__ void k() { typo(); }\ntypedef char uint;"}),
              AllOf(HasSubstr("k.cu:1: identifier \"typo\""), Not(HasSubstr("uint"))));
}

TEST_F(CudaFrontEnd, AWholeProgramsHostFunctionsAreSkipped) {
  const std::string text = R"(#include <vector>
#define BOTH __host__ __device__
struct __align__(8) Pair { int a, b; };
static void Fill(std::vector<int>& all) { all.push_back('}'); }
BOTH int Sum(Pair p) { return p.a + p.b; }
int main(int count, char** words) {
#define LATE 40
  k<<<1, 1>>>(nullptr);
  return cudaDeviceSynchronize();
}
__global__ void k(int* out) { *out = Sum({LATE, 2}); }
)";
  const NativeCode code = CodeOf({text});
  EXPECT_THAT(code.code, HasSubstr(", 42;"));
  EXPECT_THAT(ParametersOf(code), ElementsAre("out: *6/4"));
  EXPECT_THAT(ErrorOf({text + "__device__ int x = ;"}),
              HasSubstr("k.cu:12: expected an expression"));
  EXPECT_THAT(ErrorOf({"struct Timer { void Wait() { cudaHostThing(); } };"}),
              HasSubstr("#ifndef __CUDACC_RTC__"));
}

constexpr const char* kUsesStandardHeaders = R"(
struct Two { char a; double b; };
static_assert(sizeof(std::uint16_t) == 2 && UINT32_MAX == 4294967295U, "");
static_assert(INT64_C(1) << 40 > INT_MAX && FLT_MAX > 3e38 && M_PI > 3.14, "");
__global__ void k(float* x, std::size_t n) {
  assert(n != offsetof(Two, b));
  std::printf("%f", std::sqrt(*x) + std::abs(*x) + std::isnan(NAN) + HUGE_VAL);
#define NDEBUG
#include <cassert>
  assert(unchecked);
#undef NDEBUG
#include <assert.h>
  assert(n != 7);
})";

TEST_F(CudaFrontEnd, TheCLibrarysHeadersWorkWithoutTheToolkits) {
  const SourceFile source = {
      "k.cu", absl::StrCat("#include <cuda_runtime.h>\n#include <cstdio>\n#include <cfloat>\n"
                           "#include <davit/implicit.h>\n",
                           kUsesStandardHeaders)};
  NvrtcJob job = {.files = {&source}};
  std::vector<SourceFile> bare = StandInHeaders({});
  for (SourceFile& header : bare) {
    absl::StrReplaceAll({{"__has_include(<cuda/", "__has_include(<absent/"}}, &header.text);
    job.files.push_back(&header);
  }
  const NvrtcResult result = Must(Must(Nvrtc::Get())->Run(job));
  EXPECT_EQ(result.log, "");
  EXPECT_TRUE(result.compiled);
}

TEST_F(CudaFrontEnd, EveryStandInWorksBesideTheToolkitsHeaders) {
  const std::vector<std::string> folders = Must(Nvrtc::Get())->include_folders();
  if (!Try({"#include <cuda/std/version>\n#include <vector_types.h>", "headers.cu"}).ok())
    GTEST_SKIP() << "NVRTC is installed without the toolkit's headers";
  std::string text;
  for (const SourceFile& header : StandInHeaders(folders))
    absl::StrAppend(&text, "#include <", header.path, ">\n");
  const NativeCode code = CodeOf({absl::StrCat(text, R"(
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <cooperative_groups.h>
static_assert(sizeof(cub::BlockScan<int, 64>::TempStorage) > 1, "");
static_assert(std::is_same<uint64_t, cuda::std::uint64_t>::value, "");
static_assert(std::min(std::numeric_limits<short>::max(), short{9}) == 9, "");
extern "C" __global__ void halves(const __half2* in, half scale) {}
)",
                                               kUsesStandardHeaders)});
  EXPECT_EQ(code.warnings, "");
  EXPECT_THAT(ParametersOf(code, "halves"), ElementsAre("in: const *10/4", "scale: 10"));
  EXPECT_TRUE(code.contents.globals.empty());
  EXPECT_EQ(Compiles(), 2U);
}

TEST_F(CudaFrontEnd, ThreadsCompileEachBuildOnce) {
  const auto program = Must(Try({kStoresValue, "k.cu", {"VALUE=__CUDA_ARCH__"}}));
  std::vector<std::jthread> threads;
  for (const int number : {80, 86, 80, 86, 90}) {
    threads.emplace_back([&, number] {
      EXPECT_THAT(CodeOf(*program, {absl::StrCat("sm_", number)}).code,
                  HasSubstr(absl::StrCat(", ", number, "0;")));
    });
  }
  threads.clear();
  EXPECT_EQ(Compiles(), 3U);
}

}  // namespace
}  // namespace davit::driver
