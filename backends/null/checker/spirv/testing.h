// Runs small kernels on a device that checks, through libdavit.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SPIRV_TESTING_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SPIRV_TESTING_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "davit/davit.hpp"

namespace davit {

class CheckedSpirv : public testing::Test {
 protected:
  static constexpr uint32_t kWords = 512;

  // `text` starts on line 1. It has 64 invocations, `id`, the buffer `data` whose words count from
  // zero, and `fresh` that nothing has written.
  static Program Glsl(const std::string& text, const std::string& extensions = "") {
    return Program::from_source(absl::StrCat("#version 450\n", extensions, R"(
      #extension GL_KHR_memory_scope_semantics : require
      #extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_KHR_shader_subgroup_shuffle : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer Data { uint data[]; };
      layout(binding = 1) buffer Fresh { uint fresh[]; };
      #define id gl_GlobalInvocationID.x
      #line 1
      )",
                                             text),
                                "k.comp");
  }

  // Each finding as "KIND VARIABLE INDEX @LINE,LINE", with "; " between them.
  std::string Found(const Program& program, const PipelineOptions& options = {}) {
    const Pipeline pipeline = device_.create_pipeline(program, options);
    Queue queue = device_.create_queue();
    std::vector<uint32_t> words(kWords);
    std::iota(words.begin(), words.end(), 0);
    std::vector<Buffer> buffers;
    std::vector<BufferRange> ranges;
    for (const Binding& binding : pipeline.plan().bindings) {
      if (binding.role == Role::kShared) continue;
      ranges.emplace_back(buffers.emplace_back(device_.create_buffer(sizeof(uint32_t) * kWords)));
      if (binding.name != "fresh") queue.write(ranges.back(), words);
    }
    try {
      queue.run(CommandList().dispatch(pipeline, launch_, ranges));
      message_.clear();
    } catch (const Error& error) {
      if (error.code() != Code::kFailedPrecondition) throw;
      message_ = error.what();
    }
    std::vector<std::string> found;
    for (const CheckFinding& finding : device_.take_findings()) found.push_back(Brief(finding));
    EXPECT_EQ(found.empty(), message_.empty()) << message_;
    return absl::StrJoin(found, "; ");
  }
  std::string Found(const std::string& text) { return Found(Glsl(text)); }

  Device device_ = Device::open("null", {.check = CheckOptions{.step_budget = 50'000}});
  LaunchPlan launch_ = {.grid = {1}};
  std::string message_;  // Of the last launch.

 private:
  static std::string Brief(const CheckFinding& finding) {
    std::string text = finding.kind;
    if (!finding.variable.empty()) absl::StrAppend(&text, " ", finding.variable);
    if (finding.index) absl::StrAppend(&text, " ", *finding.index);
    for (const CheckSite& site : finding.sites) {
      absl::StrAppend(&text, &site == finding.sites.data() ? " @" : ",", site.line);
    }
    return text;
  }
};

}  // namespace davit

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SPIRV_TESTING_H_
