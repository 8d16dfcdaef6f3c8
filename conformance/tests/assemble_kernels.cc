// assemble-kernels PTXAS [KERNEL | FOLDER]...
//
// Has ptxas assemble what the cuda plugin emits, for three architectures: for every kernel of the
// suite, or else for the kernels given and the cases in the folders given. Needs no GPU. Successes
// are remembered, by content, in the folder $DAVIT_PTXAS_CACHE.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "conformance/amber/kernel.h"
#include "conformance/amber/script.h"
#include "conformance/amber/temporary_folder.h"
#include "conformance/amber/tokens.h"
#include "conformance/case_files.h"
#include "conformance/embedded.h"
#include "conformance/outcome.h"
#include "conformance/report.h"
#include "conformance/sweep/precision.h"
#include "conformance/sweep/sweep.h"
#include "davit/davit.hpp"

namespace davit::conformance {
namespace {

class Ptxas {
 public:
  Ptxas(std::string program, std::string architecture)
      : program_(std::move(program)),
        architecture_(std::move(architecture)),
        version_(Run({"--version"})) {
    if (const char* folder = std::getenv("DAVIT_PTXAS_CACHE")) cache_ = folder;
    std::error_code ignored;  // Without its cache, the test is only slower.
    if (!cache_.empty()) std::filesystem::create_directories(cache_, ignored);
  }

  const std::string& architecture() const { return architecture_; }

  // Throws what ptxas says if it refuses.
  void Assemble(const std::string& ptx) {
    const Fingerprint print = Fingerprinter().Add(version_).Add(architecture_).Add(ptx).Finish();
    const std::string key = std::to_string(print.high) + "-" + std::to_string(print.low);
    if (accepted_.contains(key) || (!cache_.empty() && std::filesystem::exists(cache_ / key)))
      return;
    scratch_.Write("kernel.ptx", ptx);
    Run({"--gpu-name", architecture_, "--output-file", scratch_.path() / "kernel.cubin",
         scratch_.path() / "kernel.ptx"});
    accepted_.insert(key);
    if (!cache_.empty()) std::ofstream(cache_ / key).flush();
  }

 private:
  std::string Run(std::vector<std::string> words) const {
    words.insert(words.begin(), program_);
    std::vector<char*> arguments(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
    const std::filesystem::path log = scratch_.path() / "log";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);
    pid_t child = 0;
    const int error =
        posix_spawn(&child, program_.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), program_);
    int status = 0;
    const bool succeeded = waitpid(child, &status, 0) == child && status == 0;
    std::string output = amber::ReadFile(log);
    if (!succeeded) throw std::runtime_error("ptxas failed:\n" + output.substr(0, 2000));
    return output;
  }

  amber::TemporaryFolder scratch_;
  std::string program_;
  std::string architecture_;
  std::string version_;
  std::filesystem::path cache_;
  std::set<std::string> accepted_;
};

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
      const auto capability = CapabilityNamedBy(error);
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
      } else {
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
    if (count == 2) checker.CheckSuite();
    for (int i = 2; i < count; ++i) checker.CheckPath(arguments[i]);
    return checker.Finish();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
