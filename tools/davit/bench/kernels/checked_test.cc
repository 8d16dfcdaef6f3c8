// The benchmark's kernels and the examples under the checker: none has a finding, and each has a
// race once any one of its barriers is taken out.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <numeric>
#include <ostream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/kernel_case.h"
#include "tools/davit/bench/kernels/cases.h"
#include "tools/davit/bench/speed/stage.h"

namespace davit::cli {
namespace {

struct CheckedKernel {
  std::string name;
  std::string extension;
  KernelCase (*make)(Scale scale);
  uint64_t shared_bytes = 0;
};

void PrintTo(const CheckedKernel& kernel, std::ostream* out) {
  *out << kernel.name << kernel.extension;
}

// One workgroup takes two tiles.
KernelCase PrefixSumExample(Scale /*scale*/) {
  constexpr size_t kCount = 2100;
  const CaseBuffer::Words values = RandomWords(kCount, 1);
  CaseBuffer::Words sums(kCount);
  std::inclusive_scan(values.begin(), values.end(), sums.begin());
  KernelCase problem;
  problem.workgroup_size = {256, 1, 1};
  problem.buffers =
      BufferList(CaseBuffer::Input(values), CaseBuffer::Output(kCount), CaseBuffer::Accumulator(3));
  problem.is_right = [sums](KernelCase::Buffers got) { return std::ranges::equal(got[1], sums); };
  return problem;
}

constexpr uint32_t kVectorAddTile = 50;

KernelCase VectorAddExample(Scale /*scale*/) {
  constexpr uint32_t kCount = 120;
  KernelCase problem;
  problem.workgroup_size = {64, 1, 1};
  problem.parameters = {kCount, kVectorAddTile};
  problem.buffers =
      BufferList(CaseBuffer::Input(RandomWords(kCount, 1)),
                 CaseBuffer::Input(RandomWords(kCount, 2)), CaseBuffer::Output(kCount));
  problem.is_right = [](KernelCase::Buffers got) {
    size_t i = 0;
    while (i < kCount && got[2][i] == got[0][i] + got[1][i]) ++i;
    return i == kCount;
  };
  return problem;
}

std::vector<CheckedKernel> CheckedKernels() {
  std::vector<CheckedKernel> kernels = {
      {"prefix_sum", ".comp", PrefixSumExample},
      {"vector_add", ".cu", VectorAddExample, kVectorAddTile * sizeof(int)},
  };
  for (const BenchKernel& kernel : AllBenchKernels()) {
    for (const char* extension : {".comp", ".cu"}) {
      kernels.push_back({kernel.name, extension, kernel.make});
    }
  }
  return kernels;
}

class CheckedKernelTest : public testing::TestWithParam<CheckedKernel> {
 protected:
  void SetUp() override {
    const char* sources = std::getenv("DAVIT_TEST_SOURCES");
    ASSERT_NE(sources, nullptr) << "DAVIT_TEST_SOURCES must name the project's folder";
    const std::string file = GetParam().name + GetParam().extension;
    path_ = std::filesystem::path(sources) / "tools/davit/bench/kernels" / file;
    if (!std::filesystem::exists(path_)) path_ = std::filesystem::path(sources) / "examples" / file;
    std::ifstream stream(path_);
    ASSERT_TRUE(stream) << path_;
    source_.assign(std::istreambuf_iterator<char>(stream), {});
    try {
      Program::from_source(source_, path_);
    } catch (const Error& error) {
      const bool lacks_tools = error.code() == Code::kUnavailable ||
                               absl::StrContains(error.what(), "open source file") ||
                               absl::StrContains(error.what(), "extension not supported");
      if (!lacks_tools) throw;
      GTEST_SKIP() << error.what();
    }
  }

  // Gives the buffers after one launch, whose outputs start uninitialised.
  std::vector<CaseBuffer::Words> Launch(const std::string& source, const KernelCase& problem) {
    const Program program = Program::from_source(source, path_);
    const Pipeline pipeline = device_.create_pipeline(program);
    LaunchPlan launch = {.grid = {problem.grid[0], problem.grid[1], problem.grid[2]},
                         .workgroup_size = problem.workgroup_size,
                         .parameters = Parameters::from_bytes(problem.parameters),
                         .shared_bytes = GetParam().shared_bytes};
    launch.parameters.bytes.resize(pipeline.plan().parameter_bytes);
    const Queue queue = device_.create_queue();
    std::vector<Buffer> buffers;
    for (const CaseBuffer& buffer : problem.buffers) {
      buffers.push_back(device_.create_buffer(buffer.words * sizeof(uint32_t)));
      if (buffer.role == CaseBuffer::Role::kInput) queue.write(buffers.back(), buffer.contents);
      if (buffer.role == CaseBuffer::Role::kAccumulator) {
        queue.run(CommandList().fill(buffers.back(), uint32_t{0}));
      }
    }
    const std::vector<BufferRange> ranges(buffers.begin(), buffers.end());
    queue.run(CommandList().dispatch(pipeline, launch, ranges));
    std::vector<CaseBuffer::Words> results;
    results.reserve(buffers.size());
    for (const Buffer& buffer : buffers) results.push_back(queue.read<uint32_t>(buffer));
    return results;
  }

  bool HasRace(const std::string& source, const KernelCase& problem) {
    try {
      Launch(source, problem);
    } catch (const Error& error) {
      if (error.code() != Code::kFailedPrecondition) throw;
    }
    return std::ranges::count(device_.take_findings(), DAVIT_CHECK_RACE, &CheckFinding::kind) != 0;
  }

  Device device_ = Device::open("null", {.check = CheckOptions()});
  std::filesystem::path path_;
  std::string source_;
};

TEST_P(CheckedKernelTest, IsCleanAndNeedsEachBarrier) {
  KernelCase problem = GetParam().make(Scale::kTiny);
  ASSERT_TRUE(IsRight(problem, Launch(source_, problem)));
  if (GetParam().name == "matmul") {
    // The last barrier matters to a workgroup that takes two tiles of an odd number of slices.
    problem.grid = {1, 1, 1};
    problem.parameters[2] = 5;
    ASSERT_FALSE(HasRace(source_, problem));
  }
  const std::vector<std::string> lines = absl::StrSplit(source_, '\n');
  for (size_t line = 0; line < lines.size(); ++line) {
    std::vector<std::string> mutant = lines;
    const int removed = absl::StrReplaceAll({{"barrier();", ";"},
                                             {"subgroupBarrier();", ";"},
                                             {"__syncthreads();", ";"},
                                             {"__syncwarp();", ";"}},
                                            &mutant[line]);
    if (removed == 0) continue;
    EXPECT_TRUE(HasRace(absl::StrJoin(mutant, "\n"), problem)) << "without line " << line + 1;
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, CheckedKernelTest, testing::ValuesIn(CheckedKernels()),
                         [](const testing::TestParamInfo<CheckedKernel>& test) {
                           return absl::StrCat(test.param.name, "_",
                                               test.param.extension.substr(1));
                         });

}  // namespace
}  // namespace davit::cli
