// Hashes and tokens.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_SECRETS_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_SECRETS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "davit/abi_base.h"

namespace davit::remote {

inline constexpr size_t kSha256Bytes = 32;

// The hash itself, not its hexadecimal form.
std::string Sha256(DavitBytes bytes);

// Its time tells nothing of where the two differ.
bool TokensMatch(std::string_view given, std::string_view expected);

// Gives the token without the white space around it. Throws kInvalidArgument, naming `origin` and
// never the token, unless that is 1 to 1,024 visible ASCII characters.
std::string CheckToken(std::string_view text, const std::string& origin);

// That of $DAVIT_REMOTE_TOKEN or $DAVIT_REMOTE_TOKEN_FILE; or empty. Throws if both are set.
std::string TokenOfEnvironment();
// `origin` is the option or the variable that names the file.
std::string ReadTokenFile(const std::string& path, const std::string& origin);

// A token's or a PEM file's contents, of up to 4 MiB. Throws, naming `origin` and the path.
std::string ReadSmallFile(const std::string& path, const std::string& origin);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_SECRETS_H_
