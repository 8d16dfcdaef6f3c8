#include "backends/remote/server/credentials.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>
#include <stdexcept>

#include "backends/remote/protocol/secrets.h"

namespace davit::remote {
namespace {

// Null if the text holds none. It never asks the terminal for a pass phrase.
template <typename Object>
std::unique_ptr<Object, void (*)(Object*)> FromPem(const std::string& text,
                                                   Object* (*parse)(BIO*, Object**,
                                                                    pem_password_cb*, void*),
                                                   void (*destroy)(Object*)) {
  const std::unique_ptr<BIO, int (*)(BIO*)> source(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  const auto no_phrase = [](char*, int, int, void*) { return -1; };
  return {parse(source.get(), nullptr, no_phrase, nullptr), destroy};
}

void CheckKeyPair(const Secrets& secrets, const ServeOptions& options) {
  const auto certificate = FromPem(secrets.certificate, PEM_read_bio_X509, X509_free);
  if (certificate == nullptr) {
    throw std::runtime_error("--tls-cert " + options.certificate_file +
                             ": the file holds no PEM certificate");
  }
  const auto key = FromPem(secrets.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (key == nullptr) {
    throw std::runtime_error("--tls-key " + options.key_file +
                             ": the file holds no PEM private key without a pass phrase");
  }
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    throw std::runtime_error("--tls-key " + options.key_file +
                             ": this is not the key of the first certificate in " +
                             options.certificate_file);
  }
}

}  // namespace

Secrets LoadSecrets(const ServeOptions& options) {
  Secrets secrets = {.token = options.token_file.empty()
                                  ? TokenOfEnvironment()
                                  : ReadTokenFile(options.token_file, "--token-file")};
  if (options.certificate_file.empty()) return secrets;
  secrets.certificate = ReadSmallFile(options.certificate_file, "--tls-cert");
  secrets.key = ReadSmallFile(options.key_file, "--tls-key");
  CheckKeyPair(secrets, options);
  return secrets;
}

}  // namespace davit::remote
