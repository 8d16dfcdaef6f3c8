// Tokens, TLS, and where the server agrees to listen.

#include <csignal>
#include <string>
#include <vector>

#include "backends/remote/tests/certificates.h"
#include "backends/remote/tests/fixture.h"
#include "backends/remote/tests/raw_client.h"

namespace davit::remote {
namespace {

constexpr const char* kRightToken = "a-token-that-is-long-enough";

class Access : public RemoteTest {
 protected:
  Arguments WithToken(Arguments options = {}) const {
    options.insert(options.end(),
                   {"--token-file", WriteFile("token", std::string(kRightToken) + "\n")});
    return options;
  }

  Arguments WithTls(const std::string& names = "IP:127.0.0.1") const {
    const Credentials issued = authority_.Issue(names);
    return {"--tls-cert", WriteFile("cert.pem", issued.certificate), "--tls-key",
            WriteFile("key.pem", issued.key)};
  }

  void Trust(const Authority& authority) const {
    Set("CA", WriteFile("authority.pem", authority.certificate()));
  }

  Authority authority_;
};

TEST_F(Access, AWrongOrMissingTokenIsRefused) {
  const TestServer server(WithToken());
  const std::string right = kRightToken;
  for (const std::string& token :
       {std::string(), right + "x", right.substr(1), "b" + right.substr(1)}) {
    Set("TOKEN", token);
    EXPECT_TRUE(Fails(Code::kUnauthenticated, [&] { Device::open(server.backend()); }, {"token"}));
  }
  Set("TOKEN", right);
  EXPECT_TRUE(Serves(server.backend()));
  Set("TOKEN", "");
  Set("TOKEN_FILE", PathOf("token"));
  EXPECT_TRUE(Serves(server.backend()));
}

TEST_F(Access, AnOpenConnectionLetsNoWrongTokenIn) {
  const TestServer server({}, {std::string("DAVIT_REMOTE_TOKEN=") + kRightToken});
  Set("TOKEN", kRightToken);
  const Device open = Device::open(server.backend());
  Set("TOKEN", "another-token-as-long-as-it");
  EXPECT_TRUE(Fails(Code::kUnauthenticated, [&] { Device::open(server.backend()); }));
  EXPECT_TRUE(Computes(open));
}

TEST_F(Access, NothingIsServedBeforeAGreetingWithTheToken) {
  const TestServer server(WithToken());
  wire::Request request;
  request.set_open_backend(true);
  RawClient silent(server.port());
  EXPECT_TRUE(ErrorOf([&] { silent.Ask(request); }));
  RawClient refused(server.port());
  refused.set_token("wrong");
  EXPECT_TRUE(Fails(Code::kUnauthenticated, [&] { refused.Greet(); }));
  EXPECT_TRUE(ErrorOf([&] { refused.Ask(request); }));
  RawClient welcome(server.port());
  welcome.set_token(kRightToken);
  welcome.Greet();
  EXPECT_NE(welcome.Ask(request).id(), 0U);
}

// Linux takes this address to the test's own server, but it is no name of loopback.
TEST_F(Access, ATokenIsNotSentInTheClearBeyondLoopback) {
  const TestServer server(WithToken());
  const std::string backend = "remote:0.0.0.0:" + std::to_string(server.port());
  Set("TOKEN", kRightToken);
  const testing::AssertionResult served = Serves(backend);
  EXPECT_FALSE(served);
  EXPECT_NE(std::string(served.message()).find("DAVIT_REMOTE_INSECURE"), std::string::npos);
  EXPECT_TRUE(server.workers().empty());
  Set("INSECURE", "1");
  EXPECT_TRUE(Serves(backend));
}

TEST_F(Access, TlsServesOnlyAClientThatTrustsItsAuthority) {
  const TestServer server(WithToken(WithTls()));
  const auto open = [&] { Device::open(server.backend()); };
  Set("TOKEN", kRightToken);
  EXPECT_TRUE(Fails(Code::kUnavailable, open, {"DAVIT_REMOTE_CA"}));
  Trust(Authority());
  EXPECT_TRUE(Fails(Code::kUnavailable, open, {"DAVIT_REMOTE_CA"}));
  Trust(authority_);
  EXPECT_TRUE(Serves(server.backend()));
  Set("TOKEN", "");
  EXPECT_TRUE(Fails(Code::kUnauthenticated, open));
}

TEST_F(Access, AClientThatAsksForTlsTakesNoOtherNameAndNoPlainServer) {
  const TestServer misnamed(WithTls("DNS:other.invalid"));
  const TestServer plain;
  Trust(authority_);
  EXPECT_TRUE(Fails(Code::kUnavailable, [&] { Device::open(misnamed.backend()); }));
  EXPECT_TRUE(Fails(Code::kUnavailable, [&] { Device::open(plain.backend()); }));
}

// None of these servers can bind a socket: the system ends each as it tries.
TEST_F(Access, ListeningBeyondLoopbackNeedsTlsAndATokenOrInsecure) {
  const auto start = [](const std::string& address, Arguments options) {
    options.insert(options.begin(), {TestServer::Path(), "--backend", "null", "--listen", address});
    Child server(options, {.captures_errors = true, .dies_on_bind = true});
    const std::string said = server.ReadAll();
    return std::pair(server.Wait(), said);
  };
  const auto expect_refused = [&](const std::string& address, const Arguments& options) {
    const auto [status, said] = start(address, options);
    EXPECT_EQ(status, 2) << address << ": " << said;
    EXPECT_NE(said.find("--insecure"), std::string::npos) << said;
  };
  for (const char* address : {"0.0.0.0:0", "[::]:0", "[::ffff:0.0.0.0]:0"}) {
    expect_refused(address, {});
  }
  expect_refused("0.0.0.0:0", WithToken());
  expect_refused("0.0.0.0:0", WithTls());
  EXPECT_EQ(start("0.0.0.0:0", WithToken(WithTls())).first, -SIGSYS);
  EXPECT_EQ(start("0.0.0.0:0", {"--insecure"}).first, -SIGSYS);
}

}  // namespace
}  // namespace davit::remote
