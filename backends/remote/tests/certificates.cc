#include "backends/remote/tests/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <stdexcept>

namespace davit::remote {
namespace {

constexpr long kHourSeconds = 3600;

std::shared_ptr<EVP_PKEY> NewKey() {
  return {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
}

// With one extension, and neither an issuer nor a signature.
std::shared_ptr<X509> Draft(const char* subject, EVP_PKEY* key, int kind, const char* value) {
  std::shared_ptr<X509> draft(X509_new(), X509_free);
  X509_set_version(draft.get(), X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(draft.get()), 1);
  X509_gmtime_adj(X509_getm_notBefore(draft.get()), -kHourSeconds);
  X509_gmtime_adj(X509_getm_notAfter(draft.get()), kHourSeconds);
  X509_NAME_add_entry_by_txt(X509_get_subject_name(draft.get()), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(subject), -1, -1, 0);
  X509_set_pubkey(draft.get(), key);
  const std::shared_ptr<X509_EXTENSION> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, kind, value), X509_EXTENSION_free);
  X509_add_ext(draft.get(), extension.get(), -1);
  return draft;
}

void Sign(X509* draft, const X509* issuer, EVP_PKEY* key) {
  X509_set_issuer_name(draft, X509_get_subject_name(issuer));
  if (X509_sign(draft, key, EVP_sha256()) == 0) throw std::runtime_error("could not sign");
}

template <typename Write, typename... Values>
std::string PemBy(Write write, Values... values) {
  const std::shared_ptr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  write(memory.get(), values...);
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &text);
  return {text, size};
}

}  // namespace

Authority::Authority()
    : key_(NewKey()),
      certificate_(Draft("Test authority", key_.get(), NID_basic_constraints, "critical,CA:TRUE")) {
  Sign(certificate_.get(), certificate_.get(), key_.get());
}

std::string Authority::certificate() const { return PemBy(PEM_write_bio_X509, certificate_.get()); }

Credentials Authority::Issue(const std::string& names) const {
  const std::shared_ptr<EVP_PKEY> key = NewKey();
  const std::shared_ptr<X509> issued =
      Draft("Test server", key.get(), NID_subject_alt_name, names.c_str());
  Sign(issued.get(), certificate_.get(), key_.get());
  return {.certificate = PemBy(PEM_write_bio_X509, issued.get()),
          .key = PemBy(PEM_write_bio_PrivateKey, key.get(), nullptr, nullptr, 0, nullptr, nullptr)};
}

}  // namespace davit::remote
