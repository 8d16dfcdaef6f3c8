// Holds a backend's checker to the findings that the seeded kernels ask for.

#include "conformance/faults/seeded.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "conformance/embedded.h"
#include "conformance/native/programs.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

constexpr size_t kSeededWords = 128;    // In each buffer.
constexpr uint32_t kSeededCount = 100;  // The parameter `count`.

Program CompileSeeded(const SeededCase& seeded, bool mended) {
  std::string source = seeded.source;
  if (seeded.file.starts_with("assembly.")) {
    // These have no preprocessor.
    const std::string macro = "MENDED";
    for (size_t at = source.find(macro); at != std::string::npos; at = source.find(macro, at)) {
      source.replace(at, macro.size(), mended ? "1" : "0");
    }
    return Program::from_source(source, seeded.file);
  }
  return CompileOrSkip(source, seeded.file, {.defines = {mended ? "MENDED=true" : "MENDED=false"}});
}

class SeededFault : public Contract {
 public:
  explicit SeededFault(SeededCase seeded) : seeded_(std::move(seeded)) {}

  void TestBody() override {
    Need(DAVIT_CAP_CHECK);
    Need(seeded_.is_native ? DAVIT_CAP_PTX : DAVIT_CAP_SPIRV);
    const Program mended = CompileSeeded(seeded_, /*mended=*/true);
    const std::vector<Words> unchecked = Launch(mended);
    Reopen({.check = CheckOptions{.step_budget = seeded_.step_budget}});
    if (!seeded_.sites.empty()) ExpectItsFinding(CompileSeeded(seeded_, /*mended=*/false));
    EXPECT_EQ(Launch(mended), unchecked);
    EXPECT_TRUE(device_.take_findings().empty());
  }

 private:
  void ExpectItsFinding(const Program& faulty) {
    std::string message;
    try {
      Launch(faulty);
    } catch (const Error& error) {
      if (error.code() != Code::kFailedPrecondition) throw;
      message = error.what();
      queue_ = device_.create_queue();
    }
    const std::vector<CheckFinding> findings = device_.take_findings();
    ASSERT_EQ(findings.size(), 1U) << message;
    EXPECT_EQ(Mismatch(seeded_, findings[0]), "") << findings[0].text;
    EXPECT_NE(message.find(findings[0].text), std::string::npos) << message;
  }

  // `values` counts from zero, `fresh` is not written, and any other buffer holds zeros. Gives what
  // the launch leaves in all but `fresh`.
  std::vector<Words> Launch(const Program& program) {
    const Pipeline pipeline =
        device_.create_pipeline(program, {.entry_point = seeded_.is_native ? seeded_.name : ""});
    const BindingPlan& plan = pipeline.plan();
    LaunchPlan launch = {.grid = {seeded_.grid[0], seeded_.grid[1]},
                         .workgroup_size = seeded_.block,
                         .shared_bytes = seeded_.shared_bytes};
    if (plan.find_parameter("count") != nullptr) {
      launch.parameters = plan.pack({{"count", kSeededCount}});
    }
    std::vector<Buffer> buffers;
    std::vector<BufferRange> ranges;
    std::vector<BufferRange> written;
    for (const Binding& binding : plan.bindings) {
      if (binding.role == Role::kShared) continue;
      ranges.emplace_back(buffers.emplace_back(device_.create_buffer(4 * kSeededWords)));
      if (binding.name == "fresh") continue;
      Words contents(kSeededWords);
      if (binding.name == "values") std::iota(contents.begin(), contents.end(), 0);
      queue_.write(written.emplace_back(ranges.back()), contents);
    }
    queue_.run(CommandList().dispatch(pipeline, launch, ranges));
    std::vector<Words> results;
    results.reserve(written.size());
    for (const BufferRange& range : written) results.push_back(Download(range));
    return results;
  }

  SeededCase seeded_;
};

}  // namespace

void RegisterSeededFaults() {
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    if (!file.path.starts_with("faults/")) continue;
    for (const SeededCase& seeded : SeededCasesIn(file)) {
      testing::RegisterTest(("faults/" + seeded.file).c_str(), seeded.name.c_str(), nullptr,
                            nullptr, __FILE__, __LINE__,
                            [seeded] { return std::make_unique<SeededFault>(seeded).release(); });
    }
  }
}

}  // namespace davit::conformance
