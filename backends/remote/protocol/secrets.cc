#include "backends/remote/protocol/secrets.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "davit/error.hpp"

namespace davit::remote {

std::string Sha256(DavitBytes bytes) {
  std::string hash(kSha256Bytes, '\0');
  if (SHA256(static_cast<const unsigned char*>(bytes.data), bytes.size,
             reinterpret_cast<unsigned char*>(hash.data())) == nullptr) {
    throw Error(Code::kInternal, "libcrypto gives no SHA-256; check OpenSSL's configuration");
  }
  return hash;
}

bool TokensMatch(std::string_view given, std::string_view expected) {
  return CRYPTO_memcmp(Sha256({given.data(), given.size()}).data(),
                       Sha256({expected.data(), expected.size()}).data(), kSha256Bytes) == 0;
}

std::string CheckToken(std::string_view text, const std::string& origin) {
  constexpr char kSpace[] = " \t\r\n";
  constexpr size_t kLongest = 1024;
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (text.empty() || text.size() > kLongest || !std::ranges::all_of(text, is_visible)) {
    throw Error(Code::kInvalidArgument,
                origin +
                    ": a token is one word of 1 to 1024 visible ASCII characters; make one with "
                    "`openssl rand -hex 32`");
  }
  return std::string(text);
}

std::string TokenOfEnvironment() {
  const auto variable = [](const char* name) -> std::string {
    const char* const value = secure_getenv(name);
    return value == nullptr ? "" : value;
  };
  const std::string text = variable("DAVIT_REMOTE_TOKEN");
  const std::string path = variable("DAVIT_REMOTE_TOKEN_FILE");
  if (path.empty()) return text.empty() ? "" : CheckToken(text, "DAVIT_REMOTE_TOKEN");
  if (text.empty()) return ReadTokenFile(path, "DAVIT_REMOTE_TOKEN_FILE");
  throw Error(Code::kInvalidArgument,
              "DAVIT_REMOTE_TOKEN and DAVIT_REMOTE_TOKEN_FILE are both set; unset one");
}

std::string ReadTokenFile(const std::string& path, const std::string& origin) {
  return CheckToken(ReadSmallFile(path, origin), origin + " " + path);
}

std::string ReadSmallFile(const std::string& path, const std::string& origin) {
  constexpr size_t kLargest = 4 << 20;
  const auto unreadable = [&] {
    const int cause = errno;
    return Error(cause == ENOENT ? Code::kNotFound : Code::kInvalidArgument,
                 origin + ": cannot read " + path + ": " + std::generic_category().message(cause));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "re"), std::fclose);
  if (file == nullptr) throw unreadable();
  std::string text;
  char block[4096];
  while (const size_t count = std::fread(block, 1, sizeof(block), file.get())) {
    text.append(block, count);
    if (text.size() > kLargest) {
      throw Error(Code::kInvalidArgument,
                  origin + ": " + path + " has over 4 MiB, so it is not the right file");
    }
  }
  if (std::ferror(file.get()) != 0) throw unreadable();
  return text;
}

}  // namespace davit::remote
