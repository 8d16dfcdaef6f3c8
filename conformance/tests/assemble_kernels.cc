// assemble-kernels PTXAS [KERNEL | FOLDER]...
//
// Has ptxas assemble what the cuda plugin emits, for three architectures: for every kernel of the
// suite, or else for the kernels given and the cases in the folders given. Needs no GPU.

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "conformance/amber/kernel.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"
#include "conformance/case_files.h"
#include "conformance/embedded.h"
#include "conformance/instructions/forms.h"
#include "conformance/outcome.h"
#include "conformance/report.h"
#include "conformance/sweep/precision.h"
#include "conformance/sweep/sweep.h"
#include "conformance/tests/ptxas.h"
#include "davit/davit.hpp"

namespace davit::conformance {
namespace {

class Checker {
 public:
  explicit Checker(std::vector<std::unique_ptr<Ptxas>> assemblers)
      : assemblers_(std::move(assemblers)) {}

  void CheckKernel(const std::string& name, const std::function<amber::Kernel()>& build) {
    report_.Begin(name);
    try {
      const amber::Kernel kernel = build();
      std::vector<std::future<void>> jobs;
      jobs.reserve(assemblers_.size());
      for (const auto& assembler : assemblers_) {
        jobs.push_back(std::async(std::launch::async, [&, &ptxas = *assembler] {
          ptxas.Assemble(
              cuda_.compile(kernel.program, {"ptx", ptxas.architecture()}, kernel.options));
        }));
      }
      for (std::future<void>& job : jobs) job.get();
      report_.End({});
    } catch (const Error& error) {
      auto capability = CapabilityNamedBy(error);
      // An old glslang does not know it.
      if (std::string_view(error.what()).find("GL_KHR_cooperative_matrix") != std::string::npos) {
        capability = DAVIT_CAP_COOPERATIVE_MATRIX;
      }
      report_.End(capability ? SkippedFor(*capability) : Outcome{Verdict::kFailed, error.what()});
    } catch (const std::exception& error) {
      report_.End({Verdict::kFailed, error.what()});
    }
  }

  void CheckCase(const std::string& file, std::string_view text) {
    const amber::Script script = amber::ParseScript(file, text);
    for (const auto& entry : script.pipelines) {
      const amber::Pipeline& pipeline = entry.second;
      const amber::Shader& shader = script.shaders.at(pipeline.shader);
      const bool is_new = seen_
                              .emplace(shader.source, shader.spirv_version, pipeline.entry_point,
                                       pipeline.constants, pipeline.optimizations)
                              .second;
      if (is_new)
        CheckKernel(file + " " + entry.first, [&] { return BuildKernel(script, pipeline); });
    }
  }

  void CheckSuite() {
    for (const EmbeddedFile& file : EmbeddedFiles()) {
      const std::string path(file.path);
      if (path.ends_with(".amber")) {
        CheckCase(path, file.text);
      } else if (path.ends_with(".comp") && !path.starts_with("faults/")) {  // Those are in parts.
        CheckKernel(path, [&] { return amber::Kernel{Program::from_source(file.text, path)}; });
      }
    }
    using enum sweep::Family;
    for (const sweep::Family family : {kArithmetic, kConversions, kFunctions, kControls}) {
      for (const sweep::SweepKey& key : SweepsOf(family)) {
        CheckKernel("sweep " + std::to_string(static_cast<int>(family)) + " " + NameOf(key),
                    [&] { return amber::Kernel{sweep::Sweep(key).Compile()}; });
      }
    }
    for (const sweep::PrecisionKey& key : sweep::PrecisionKeys()) {
      if (!key.fast_math || key.type.bytes == 8) continue;  // The rest have no other instruction.
      CheckKernel("precision " + NameOf(key), [&] {
        return amber::Kernel{PrecisionSweep(key).Compile(), {.fast_math = true}};
      });
    }
  }

  // That the instructions which null is tried on are real ones.
  void CheckForms(Ptxas ptxas) {
    for (const std::vector<instructions::Form>& forms : instructions::FormBatches()) {
      report_.Begin("forms from " + forms[0].text);
      try {
        ptxas.Assemble(KernelFor(forms, instructions::kThreadsPerBlock));
        report_.End({});
      } catch (const std::runtime_error& error) {
        report_.End({Verdict::kFailed, error.what()});
      }
    }
  }

  void CheckPath(const std::filesystem::path& path) {
    if (!std::filesystem::is_directory(path)) {
      CheckKernel(path, [&] { return amber::Kernel{Program::from_file(path)}; });
      return;
    }
    for (const std::filesystem::path& file : CasesAt(path)) CheckCase(file, amber::ReadFile(file));
  }

  int Finish() { return report_.Finish(); }

 private:
  const Backend cuda_ = Backend::open("cuda");
  std::vector<std::unique_ptr<Ptxas>> assemblers_;
  Report report_{std::cout};
  std::set<std::tuple<std::string, uint32_t, std::string, std::map<uint32_t, uint64_t>,
                      std::vector<std::string>>>
      seen_;
};

}  // namespace
}  // namespace davit::conformance

int main(int count, char** arguments) {
  using davit::conformance::Ptxas;
  if (count < 2) return 2;
  try {
    std::vector<std::unique_ptr<Ptxas>> assemblers;
    for (const char* architecture : {"sm_75", "sm_90", "sm_120"}) {
      assemblers.push_back(std::make_unique<Ptxas>(arguments[1], architecture));
    }
    davit::conformance::Checker checker(std::move(assemblers));
    if (count == 2) {
      checker.CheckForms(Ptxas(arguments[1], "sm_90"));
      checker.CheckSuite();
    }
    for (int i = 2; i < count; ++i) checker.CheckPath(arguments[i]);
    return checker.Finish();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
