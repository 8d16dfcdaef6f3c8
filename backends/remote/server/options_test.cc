#include "backends/remote/server/options.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "backends/remote/server/credentials.h"
#include "backends/remote/server/listener.h"

namespace davit::remote {
namespace {

using CommandLine = std::vector<std::string>;

// Empty if it would be served. Nothing is bound.
std::string RefusalOf(const CommandLine& words, const Secrets& secrets = {}) {
  try {
    AllowedAddresses(ParseServeOptions(words), secrets);
    return "";
  } catch (const WrongCall& error) {
    return error.what();
  }
}

TEST(ServeOptions, TakesValuesInEitherForm) {
  const ServeOptions options = ParseServeOptions(
      CommandLine{"--backend", "cuda:1", "--max-memory=3MiB", "--max-message", "70000",
                  "--timeout=0.5", "--max-connections", "2", "--allow-native"});
  EXPECT_EQ(options.backend, "cuda:1");
  EXPECT_EQ(options.max_memory, 3U << 20);
  EXPECT_EQ(options.max_message, 70'000U);
  EXPECT_EQ(options.timeout.count(), 500);
  EXPECT_EQ(options.max_connections, 2U);
  EXPECT_TRUE(options.allow_native);
  EXPECT_FALSE(options.insecure);
}

TEST(ServeOptions, ARefusalNamesTheOption) {
  for (const CommandLine& words : std::vector<CommandLine>{
           {"--colour"},
           {"--backend"},
           {"--backend", "--insecure"},
           {"--token-file="},
           {"--insecure=no"},
           {"--timeout", "1", "--timeout", "2"},
           {"--timeout", "nan"},
           {"--timeout", "0"},
           {"--max-connections", "0"},
           {"--max-connections", "-1"},
           {"--max-memory", "2GB"},
           {"--max-memory", "17179869185GiB"},
           {"--max-message", "1"},
           {"--tls-key", "key.pem"},
           {"--listen", "7341"},
           {"--listen", ":7341"},
           {"--listen", "::1:7341"},
           {"--listen", "127.0.0.1:65536"},
       }) {
    const std::string option = words[0].substr(0, words[0].find('='));
    EXPECT_NE(RefusalOf(words).find(option), std::string::npos) << words.back();
  }
}

TEST(ServeOptions, LoopbackNeedsNothing) {
  EXPECT_EQ(RefusalOf({}), "");
  for (const char* address : {"127.8.9.1:0", "[::1]:0", "[::ffff:127.0.0.1]:0", "localhost:0"}) {
    EXPECT_EQ(RefusalOf({"--listen", address}), "") << address;
  }
}

TEST(ServeOptions, AnyOtherAddressNeedsTlsAndATokenOrInsecure) {
  for (const char* address : {"0.0.0.0:0", "0:0", "[::]:0", "192.0.2.1:0", "[::ffff:0.0.0.0]:0"}) {
    SCOPED_TRACE(address);
    const CommandLine words = {"--listen", address};
    EXPECT_NE(RefusalOf(words).find("--insecure"), std::string::npos);
    EXPECT_NE(RefusalOf(words, {.token = "t"}).find("--tls-cert"), std::string::npos);
    EXPECT_NE(RefusalOf(words, {.certificate = "c"}).find("--token-file"), std::string::npos);
    EXPECT_EQ(RefusalOf(words, {.token = "t", .certificate = "c"}), "");
    EXPECT_EQ(RefusalOf({"--listen", address, "--insecure"}), "");
  }
}

}  // namespace
}  // namespace davit::remote
