#include "backends/remote/tests/test_server.h"

#include <filesystem>
#include <stdexcept>

namespace davit::remote {
namespace {

Arguments ServerCommand(const Arguments& options) {
  Arguments command = {TestServer::Path(), "--backend", "null", "--listen", LoopbackAddress(0)};
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

}  // namespace

TestServer::TestServer(const Arguments& options, const Arguments& environment)
    : process_(ServerCommand(options), {.environment = environment}) {
  const std::string start = "listening on 127.0.0.1:";
  const std::string line = process_.ReadLine();
  if (!line.starts_with(start)) throw std::runtime_error("the server said: " + line);
  port_ = std::stoi(line.substr(start.size()));
}

std::string TestServer::Path() { return BesideThisProgram("../server/davit-serve"); }

pid_t TestServer::OnlyWorker() const {
  std::vector<pid_t> all;
  const bool alone = Eventually([&] {
    all = workers();
    return all.size() == 1;
  });
  if (!alone) throw std::runtime_error("the server has " + std::to_string(all.size()) + " workers");
  return all[0];
}

std::string BesideThisProgram(const std::string& path) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / path).lexically_normal();
}

}  // namespace davit::remote
