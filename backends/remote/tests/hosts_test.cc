// Hosts of the plugin: the `davit` command, Python, and one with its own gRPC and protobuf.

#include <cstdlib>
#include <fstream>
#include <string>

#include "backends/remote/tests/certificates.h"
#include "backends/remote/tests/fixture.h"

namespace davit::remote {
namespace {

constexpr const char* kDoubling = R"(#version 450
    layout(local_size_x = 4) in;
    layout(binding = 0) readonly buffer X { uint x[]; };
    layout(binding = 1) writeonly buffer Y { uint y[]; };
    void main() { y[gl_GlobalInvocationID.x] = 2 * x[gl_GlobalInvocationID.x]; })";

class Hosts : public RemoteTest {
 protected:
  // The program that a variable names, which is unset if the build lacks it.
  static std::string ProgramIn(const char* variable) {
    const char* path = std::getenv(variable);
    return path == nullptr ? "" : path;
  }

  static std::string OutputOf(const Arguments& command, const std::string& backend) {
    // `davit devices` would load whichever Vulkan drivers the machine has.
    Child host(command, {.environment = {"DAVIT_BACKEND=" + backend, "VK_DRIVER_FILES=/nonexistent",
                                         "VK_ICD_FILENAMES=/nonexistent"},
                         .captures_errors = true});
    const std::string output = host.ReadAll();
    EXPECT_EQ(host.Wait(), 0) << output;
    return output;
  }
};

TEST_F(Hosts, TheCommandServesListsAndRuns) {
  const std::string davit = ProgramIn("DAVIT_TEST_COMMAND");
  if (davit.empty()) GTEST_SKIP() << "the command was not built";
  Child server({davit, "serve", "--backend", "null", "--listen", LoopbackAddress(0)});
  const std::string line = server.ReadLine();
  const int port = std::stoi(line.substr(line.find(':') + 1));
  const std::string backend = "remote:" + LoopbackAddress(port);

  const std::string listed = OutputOf({davit, "devices"}, backend);
  EXPECT_NE(listed.find(backend + "  CPU"), std::string::npos) << listed;

  OutputOf({davit, "run", WriteFile("double.comp", kDoubling), "--in",
            "x=" + WriteFile("x.bin", "!!!!0000"), "--out", "y=" + PathOf("y.bin")},
           backend);
  std::string doubled;
  std::ifstream(PathOf("y.bin")) >> doubled;
  EXPECT_EQ(doubled, "BBBB````");
}

TEST_F(Hosts, PythonCallsKernelsOnHostAndDeviceArrays) {
  const std::string python = ProgramIn("DAVIT_TEST_PYTHON");
  if (python.empty()) GTEST_SKIP() << "the Python package was not built, or is sanitized";
  const TestServer server;
  const std::string script = R"(
import sys, davit, numpy
device = davit.open()
double = device.kernel(sys.argv[1])
x = numpy.array([1, 2, 3], numpy.uint32)
print(device.backend.name, double(x=x), double(x=double(x=device.array(x))).numpy())
)";
  EXPECT_EQ(OutputOf({python, "-c", script, WriteFile("double.comp", kDoubling)}, server.backend()),
            "remote [2 4 6] [ 4  8 12]\n");
}

TEST_F(Hosts, ThePluginCallsNothingOfAHostsOwnGrpcOrProtobuf) {
  const std::string decoys = ProgramIn("DAVIT_TEST_DECOYS");
  if (decoys.empty()) GTEST_SKIP() << "this build links the shared gRPC or protobuf";
  const auto output_beside_decoys = [&](const Arguments& command) {
    return Child(command, {.environment = {"LD_PRELOAD=" + decoys}, .captures_errors = true})
        .ReadAll();
  };
  // The server does link the shared gRPC, which shows that the decoys take its place.
  ASSERT_EQ(output_beside_decoys({TestServer::Path(), "--help"}), "a decoy was called\n");

  const TestServer plain;
  EXPECT_EQ(output_beside_decoys(ClientCommand("programs", plain.backend())), "1\n");

  const Authority authority;
  const Credentials issued = authority.Issue("IP:127.0.0.1");
  const TestServer secure({"--tls-cert", WriteFile("server.pem", issued.certificate), "--tls-key",
                           WriteFile("server.key", issued.key)});
  Set("CA", WriteFile("authority.pem", authority.certificate()));
  EXPECT_EQ(output_beside_decoys(ClientCommand("programs", secure.backend())), "1\n");
}

}  // namespace
}  // namespace davit::remote
