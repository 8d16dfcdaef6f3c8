// The server's token, certificate and key.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_CREDENTIALS_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_CREDENTIALS_H_

#include <string>

#include "backends/remote/server/options.h"

namespace davit::remote {

// Each is empty if there is none.
struct Secrets {
  std::string token;
  std::string certificate;
  std::string key;
};

// From the options' files, and for the token from the environment too. Throws unless they are fit
// for use, since gRPC would only find that out at the first connection.
Secrets LoadSecrets(const ServeOptions& options);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_CREDENTIALS_H_
