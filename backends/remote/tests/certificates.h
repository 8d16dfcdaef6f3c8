// Certificates that last for one test.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_CERTIFICATES_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_CERTIFICATES_H_

#include <openssl/types.h>

#include <memory>
#include <string>

namespace davit::remote {

// As PEM.
struct Credentials {
  std::string certificate;
  std::string key;
};

// Each has a new key.
class Authority {
 public:
  Authority();

  std::string certificate() const;
  // For a server. `names` are its alternative names: "IP:127.0.0.1".
  Credentials Issue(const std::string& names) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_CERTIFICATES_H_
