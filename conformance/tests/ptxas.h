// Runs NVIDIA's assembler. Successes are remembered, by content, in the folder $DAVIT_PTXAS_CACHE.

#ifndef DAVIT_CONFORMANCE_TESTS_PTXAS_H_
#define DAVIT_CONFORMANCE_TESTS_PTXAS_H_

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "base/fingerprint.h"
#include "conformance/amber/temporary_folder.h"
#include "conformance/amber/tokens.h"

namespace davit::conformance {

// For one thread at a time.
class Ptxas {
 public:
  Ptxas(std::string program, std::string architecture, int optimization = 3)
      : program_(std::move(program)),
        architecture_(std::move(architecture)),
        optimization_("-O" + std::to_string(optimization)),
        version_(Run({"--version"})) {
    if (const char* folder = std::getenv("DAVIT_PTXAS_CACHE")) cache_ = folder;
    std::error_code ignored;  // Without its cache, the test is only slower.
    if (!cache_.empty()) std::filesystem::create_directories(cache_, ignored);
  }

  const std::string& architecture() const { return architecture_; }

  // Throws what ptxas says if it refuses.
  void Assemble(const std::string& ptx) {
    const Fingerprint print =
        Fingerprinter().Add(version_).Add(architecture_).Add(optimization_).Add(ptx).Finish();
    const std::string key = std::to_string(print.high) + "-" + std::to_string(print.low);
    if (accepted_.contains(key) || (!cache_.empty() && std::filesystem::exists(cache_ / key)))
      return;
    scratch_.Write("kernel.ptx", ptx);
    Run({optimization_, "--gpu-name", architecture_, "--output-file",
         scratch_.path() / "kernel.cubin", scratch_.path() / "kernel.ptx"});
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
  std::string optimization_;
  std::string version_;
  std::filesystem::path cache_;
  std::set<std::string> accepted_;
};

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_TESTS_PTXAS_H_
