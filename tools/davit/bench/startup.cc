#include "tools/davit/bench/startup.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "davit/davit.hpp"
#include "tools/davit/bench/embedded.h"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

// Each sample opens a device, which takes most of a second on a GPU.
constexpr uint32_t kStartupSamples = 3;

std::vector<char*> AsArgumentList(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> ChildEnvironment(const std::string& cache_folder) {
  std::vector<std::string> variables = {"DAVIT_CACHE_DIR=" + cache_folder, "CUDA_CACHE_DISABLE=1"};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    // The user's settings of the caches would change what is measured, and a child would overwrite
    // this process's trace.
    if (!variable.starts_with("DAVIT_CACHE") && !variable.starts_with("CUDA_CACHE_DISABLE=") &&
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

enum class Start : uint8_t {
  kCold,     // With no disk cache, so that the baseline does not pay for writing one.
  kFilling,  // With an empty one.
  kWarm,
};

// Gives the seconds that a new process reports.
double TimeChild(const std::string& backend, const std::string& folder, Start start) {
  const std::string report = folder + "/report";
  std::vector<std::string> words = {std::filesystem::read_symlink("/proc/self/exe"), "bench",
                                    "--startup-child", folder + "/saxpy.comp"};
  if (!backend.empty()) words.push_back("--backend=" + backend);
  RunToEnd(words, ChildEnvironment(start == Start::kCold ? "off" : folder + "/cache"), report);
  double seconds = 0;
  uint64_t compiles = 0;
  if (!(std::ifstream(report) >> seconds >> compiles))
    throw Failure("the new process gave no time");
  if (start == Start::kWarm && compiles != 0) {
    throw Failure("the disk cache did not serve the new process");
  }
  if (start != Start::kWarm && compiles == 0) {
    throw Failure("a cold process compiled nothing");
  }
  return seconds;
}

}  // namespace

Measurement CompareStartups(const std::string& name, const std::string& backend,
                            const Sampling& sampling) {
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path() / "davit-bench-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) ThrowFileError(folder, "cannot create it");
  const absl::Cleanup remove = [&] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  if (!(std::ofstream(folder + "/saxpy.comp") << EmbeddedFile("saxpy.comp") << std::flush)) {
    ThrowFileError(folder + "/saxpy.comp", "cannot write it");
  }

  TimeChild(backend, folder, Start::kFilling);
  const uint32_t samples = sampling.quick ? 1 : kStartupSamples;
  std::vector<double> cold;
  std::vector<double> warm;
  for (uint32_t sample = 0; sample < samples; ++sample) {
    cold.push_back(TimeChild(backend, folder, Start::kCold));
    warm.push_back(TimeChild(backend, folder, Start::kWarm));
  }
  return {.name = name,
          .work = "saxpy.comp, in a new process",
          .baseline = "a cold compile",
          .samples = samples,
          .seconds = Median(warm),
          .baseline_seconds = Median(cold)};
}

void RunStartupChild(const std::string& backend, const std::string& kernel_file) {
  const Workload workload = SaxpyWorkload(256);
  const Device device = Device::open(backend);
  const Queue queue = device.create_queue();
  std::vector<Buffer> buffers;
  for (const Workload::Words& words :
       {workload.inputs[0], workload.inputs[1], workload.BlankOutput()}) {
    queue.write(buffers.emplace_back(device.create_buffer(Bytes(words).size)), words);
  }

  // The first launch is timed too, so that no work can hide by being put off until then.
  const auto start = std::chrono::steady_clock::now();
  const Pipeline pipeline = device.create_pipeline(Program::from_file(kernel_file));
  queue.run(CommandList().dispatch(
      pipeline, {.grid = {workload.groups}, .parameters = pipeline.parameters(workload.parameters)},
      {buffers[0], buffers[1], buffers[2]}));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

  if (!workload.is_right(workload.inputs, queue.read<uint32_t>(buffers[2]))) {
    throw Failure("the new process's pipeline gave a wrong result");
  }
  std::cout << taken.count() << ' ' << device.counters()["pipeline_compiles"] << '\n';
}

}  // namespace davit::cli
