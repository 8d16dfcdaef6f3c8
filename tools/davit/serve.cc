// davit serve. The server is a program of its own, so that this one needs no gRPC.

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "tools/davit/commands.h"
#include "tools/davit/errors.h"
#include "tools/davit/exec/process.h"
#include "tools/davit/installed.h"

namespace davit::cli {

void ServeCommand(std::vector<std::string> words) {
  const std::filesystem::path server = InstalledPart("davit-serve");
  if (!std::filesystem::exists(server)) {
    throw Failure("the server is not installed: there is no " + server.string() +
                  ". Install gRPC (on Debian: libgrpc++-dev, libprotobuf-dev, "
                  "protobuf-compiler-grpc and libssl-dev), and build Davit with -Dremote=enabled.");
  }
  words.insert(words.begin(), server);
  BecomeProgram(std::move(words));
}

}  // namespace davit::cli
