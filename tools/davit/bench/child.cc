#include "tools/davit/bench/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string_view>

#include "absl/cleanup/cleanup.h"
#include "tools/davit/errors.h"
#include "tools/davit/exec/process.h"

namespace davit::cli {
namespace {

std::vector<std::string> ChildEnvironment(const std::string& cache_folder) {
  const std::array<std::string, 4> settings = {"DAVIT_CACHE_DIR=" + cache_folder,
                                               "CUDA_CACHE_DISABLE=1", "__GL_SHADER_DISK_CACHE=0",
                                               "MESA_SHADER_CACHE_DISABLE=true"};
  std::vector<std::string> variables(settings.begin(), settings.end());
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    const auto replaces = [&](const std::string& setting) {
      return variable.starts_with(setting.substr(0, setting.find('=') + 1));
    };
    // The user's settings of the caches would change what is measured, and a child would overwrite
    // this process's trace.
    if (!variable.starts_with("DAVIT_CACHE") && std::ranges::none_of(settings, replaces) &&
        !variable.starts_with("DAVIT_TRACE=")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

// Its standard output goes to the file `output`.
void RunToEnd(std::vector<std::string> words, std::vector<std::string> variables,
              const std::string& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const absl::Cleanup destroy = [&] { posix_spawn_file_actions_destroy(&actions); };
  int error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(),
                                               O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child = 0;
  if (error == 0) {
    error = posix_spawn(&child, words[0].c_str(), &actions, nullptr, AsArgumentList(words).data(),
                        AsArgumentList(variables).data());
  }
  if (error != 0) ThrowFileError(words[0], "cannot start it", error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) ThrowFileError(words[0], "cannot wait for it");
  }
  if (status != 0) throw Failure("the new process failed");
}

}  // namespace

std::string RunChild(const ChildCall& call, const TemporaryFolder& folder) {
  std::vector<std::string> words = {std::filesystem::read_symlink("/proc/self/exe"), "bench"};
  words.insert(words.end(), call.arguments.begin(), call.arguments.end());
  if (!call.backend.empty()) words.push_back("--backend=" + call.backend);
  const std::string output = folder.PathOf("output");
  RunToEnd(words, ChildEnvironment(call.cache_folder), output);
  std::ifstream file(output);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace davit::cli
