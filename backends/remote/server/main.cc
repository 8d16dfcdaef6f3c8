// davit-serve, the program that `davit serve` becomes.

#include <fcntl.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "backends/remote/server/backend_choice.h"
#include "backends/remote/server/listener.h"
#include "backends/remote/server/log.h"
#include "backends/remote/server/options.h"
#include "backends/remote/server/supervisor.h"
#include "backends/remote/server/worker.h"

namespace davit::remote {
namespace {

constexpr uint64_t kProgramStoreBytes = 256 << 20;

void PrepareProcess() {
  // Otherwise a socket could become standard output or error.
  int spare = 0;
  while ((spare = open("/dev/null", O_RDWR)) >= 0 && spare <= STDERR_FILENO) {
  }
  close(spare);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, statuses would be lost.
}

std::string TermsOfService(const ServeOptions& options, const Secrets& secrets) {
  return std::string(secrets.certificate.empty() ? "no TLS" : "TLS") +
         (secrets.token.empty() ? ", no token" : ", a token") +
         (options.allow_native ? ", native kernels allowed" : ", no native kernels");
}

void PrintNow(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    ThrowSystemError("cannot write standard output");
  }
}

void RunServer(const std::vector<std::string>& words) {
  PrepareProcess();
  const ServeOptions options = ParseServeOptions(words);
  if (options.wants_help) return PrintNow(ServeHelp());
  const Secrets secrets = LoadSecrets(options);
  const std::vector<SocketAddress> addresses = AllowedAddresses(options, secrets);
  const BackendChoice backend = SettleBackend(options);
  Listener listener = Listen(addresses);
  if (!listener.address.IsLoopback() && (secrets.token.empty() || secrets.certificate.empty())) {
    Log(secrets.token.empty()
            ? "warning: --insecure: anyone who can reach this port can run kernels here"
            : "warning: --insecure: anyone on the network can read the token and the data");
  }
  ProgramStore programs(kProgramStoreBytes);
  const WorkerSetting setting = {options, secrets, backend.name, programs};
  const auto announce = [&] {
    PrintNow("listening on " + listener.address.Text() + " (" + backend.description + "; " +
             TermsOfService(options, secrets) + ")\n");
  };
  Supervise(std::move(listener.socket), options, announce,
            [&](Accepted accepted) { ServeConnection(setting, std::move(accepted)); });
}

}  // namespace
}  // namespace davit::remote

int main(int count, char** words) {
  try {
    davit::remote::RunServer({words + 1, words + count});
    return 0;
  } catch (const davit::remote::WrongCall& error) {
    davit::remote::Log(error.what());
    return 2;
  } catch (const std::exception& error) {
    davit::remote::Log(error.what());
    return 1;
  }
}
