#include "driver_api/frontend/cuda/package.h"

#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/encoding.h"
#include "base/fingerprint.h"
#include "driver_api/errors.h"

namespace davit {

DAVIT_ENCODE_FIELDS(driver::CudaPackage, files, options, instances, architecture, relocatable);

}  // namespace davit

namespace davit::driver {
namespace {

// After it come the version, the body's checksum and the body. A test freezes the encoding.
constexpr absl::string_view kPackageMagic = "DavitCu\n";
constexpr uint32_t kPackageVersion = 1;

}  // namespace

bool IsPackage(absl::string_view bytes) { return absl::StartsWith(bytes, kPackageMagic); }

std::string Pack(const CudaPackage& package) {
  const std::string body = Encode(package);
  return absl::StrCat(kPackageMagic,
                      Encode(kPackageVersion, FingerprintOf(body.data(), body.size()), body));
}

absl::StatusOr<CudaPackage> Unpack(absl::string_view bytes) {
  if (!absl::ConsumePrefix(&bytes, kPackageMagic)) {
    return Invalid("DAVIT_FORMAT_CUDA takes the `code` that davit_program_create gives, not text");
  }
  uint32_t version = 0;
  Fingerprint checksum;
  std::string body;
  const bool whole = Decode(bytes, version, checksum, body);
  if (version > kPackageVersion) {
    return Invalid("its code is from a newer Davit; upgrade, or create it again from its source");
  }
  CudaPackage package;
  if (!whole || version == 0 || checksum != FingerprintOf(body.data(), body.size()) ||
      !Decode(body, package) || package.files.empty()) {
    return Invalid("its code is damaged or cut short; create it again from its source");
  }
  return package;
}

}  // namespace davit::driver
