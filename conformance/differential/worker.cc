// Each step of the conversation starts with a string from the serving side: an error, or empty
// before the step's data.

#include "conformance/differential/worker.h"

#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "conformance/differential/channel.h"
#include "conformance/differential/job.h"
#include "conformance/differential/profile.h"
#include "davit/davit.hpp"

namespace davit::differential {
namespace {

Device OpenDevice(const std::string& name) {
  const Backend backend = Backend::open(name);
  DeviceOptions options;
  // No kernel comes twice.
  if (backend.device_info().has(DAVIT_CAP_PIPELINE_CACHE)) options.pipeline_cache_entries = 1;
  return Device::open(backend, options);
}

void ServeJob(const Channel& channel, std::vector<Device>& devices) {
  const auto job = channel.Receive<Job>();
  try {
    const Program program = Compile(job);
    channel.Send(std::string());
    for (Device& device : devices) {
      Results results = Execute(job, program, device);
      channel.Send(std::string());
      channel.Send(std::move(results));
    }
  } catch (const Error& error) {
    channel.Send(std::string(error.what()));
  }
}

// This program again, with `socket` as its standard input.
pid_t SpawnServer(int socket) {
  std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::string argument(kServeArgument);
  const std::array<char*, 3> arguments = {program.data(), argument.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  pid_t process = 0;
  const int error =
      posix_spawn(&process, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "starting " + program);
  return process;
}

}  // namespace

int Serve() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // Or a kernel that hangs would outlive the run.
  const Channel channel(STDIN_FILENO, /*patience_ms=*/-1);
  try {
    const auto names = channel.Receive<std::vector<std::string>>();
    const bool portable = channel.Receive<bool>();
    std::vector<Device> devices;
    std::string description;
    for (const std::string& name : names) {
      const Device& device = devices.emplace_back(OpenDevice(name));
      if (!description.empty()) description += " against ";
      description += device.backend().info().name + " on " + device.info().name;
    }
    const Profile profile = CommonProfile(devices.at(0).info(), devices.at(1).info(), portable);
    channel.Send(std::string());
    channel.Send(profile);
    channel.Send(description);
    while (true) ServeJob(channel, devices);
  } catch (const ChannelClosed&) {
    return 0;
  } catch (const Error& error) {
    channel.Send(std::string(error.what()));
    return 1;
  }
}

Worker::Worker(Pairing pairing) : pairing_(std::move(pairing)) { Start(); }

Worker::~Worker() {
  if (channel_) Stop(/*by_force=*/false);
}

void Worker::Start() {
  std::array<int, 2> sockets = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "making a socket pair");
  }
  const Channel& channel = channel_.emplace(sockets[0], pairing_.timeout_seconds * 1000);
  {
    const Channel theirs(sockets[1], /*patience_ms=*/0);
    process_ = SpawnServer(theirs.socket());
  }
  try {
    channel.Send(std::vector(pairing_.backends.begin(), pairing_.backends.end()));
    channel.Send(pairing_.portable);
    const auto error = channel.Receive<std::string>();
    if (!error.empty()) throw std::runtime_error(error);
    profile_ = channel.Receive<Profile>();
    devices_ = channel.Receive<std::string>();
  } catch (const ChannelClosed&) {
    throw std::runtime_error("opening the backends crashed with " + Stop(/*by_force=*/false));
  } catch (const std::runtime_error& error) {
    Stop(/*by_force=*/true);
    throw std::runtime_error(std::string("opening the backends: ") + error.what());
  }
}

std::string Worker::Stop(bool by_force) {
  channel_.reset();
  const pid_t process = std::exchange(process_, 0);
  if (process == 0) return "it never started";
  if (by_force) kill(process, SIGKILL);
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  if (WIFSIGNALED(status)) return "signal " + std::to_string(WTERMSIG(status));
  return "exit status " + std::to_string(WEXITSTATUS(status));
}

Finding Worker::Check(const Job& job) {
  if (!channel_) Start();
  Finding finding;
  try {
    if (channel_) Converse(*channel_, job, finding);
    // The device may be lost, which would fail every later job.
    if (finding.fault == Fault::kError && finding.where != kFrontEnd) Stop(/*by_force=*/true);
  } catch (const ChannelClosed&) {
    finding.fault = Fault::kCrash;
    finding.detail = "crashed with " + Stop(/*by_force=*/false);
  } catch (const ChannelSilent&) {
    Stop(/*by_force=*/true);
    finding.fault = Fault::kHang;
    finding.detail = "gave no answer in " + std::to_string(pairing_.timeout_seconds) + " s";
  }
  return finding;
}

void Worker::Converse(const Channel& channel, const Job& job, Finding& finding) const {
  const auto fails = [&](const std::string& step) {
    finding.where = step;
    finding.detail = channel.Receive<std::string>();
    if (!finding.detail.empty()) finding.fault = Fault::kError;
    return !finding.detail.empty();
  };
  channel.Send(job);
  if (fails(kFrontEnd)) return;
  for (size_t side = 0; side < 2; ++side) {
    if (fails(pairing_.backends[side])) return;
    finding.results[side] = channel.Receive<Results>();
  }
  finding.where = pairing_.backends[0] + " against " + pairing_.backends[1];
  finding.detail = FirstDifference(job, finding.results[0], finding.results[1]);
  if (!finding.detail.empty()) finding.fault = Fault::kMismatch;
}

}  // namespace davit::differential
