// A host's native kernel, made into what a plugin takes.

#ifndef DAVIT_DRIVER_API_PLANS_NATIVE_KERNEL_H_
#define DAVIT_DRIVER_API_PLANS_NATIVE_KERNEL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/fingerprint.h"
#include "davit/abi_pipeline.h"
#include "driver_api/frontend/native_code.h"
#include "driver_api/frontend/quoted_files.h"
#include "native/contents.h"

namespace davit::driver {

constexpr bool IsNativeFormat(uint32_t format) {
  return format >= DAVIT_FORMAT_PTX && format <= DAVIT_FORMAT_CUDA;
}

// Where a kernel is going. The default serves reflection, and SPIR-V needs no other.
struct Destination {
  std::string architecture;    // "sm_90"; empty for whatever the program was made with.
  bool takes_binaries = true;  // If not, a fatbin gives its PTX.
  bool has_siblings = false;   // Whether other pipelines may come to share its module.
  bool fast_math = false;
  bool wants_cubin = false;  // See NativeTarget.
  bool checked = false;      // Likewise.
};

class NativeKernel {
 public:
  // Points `raw` at what a plugin gets, which this owns: all but `arguments`, which need a plan.
  // `raw` is named, and its specialisations are sorted.
  static absl::StatusOr<std::shared_ptr<const NativeKernel>> Load(DavitKernel& raw,
                                                                  const Destination& destination);

  // As it was before its constants were folded.
  const native::Entry& entry() const { return *entry_; }
  // Whether its parameters' accesses are known from its code. A cubin's are not.
  bool has_ptx() const { return modules_.front()->ptx != nullptr; }
  // Whether Destination::wants_cubin could change what a plugin gets.
  bool could_be_cubin() const { return could_be_cubin_; }
  // Those of its links too.
  std::vector<native::Global> Globals() const;
  // Of its code and links, whatever the entry point and constants.
  Fingerprint ProgramFingerprint() const;
  // Adds its PTX and its links', and the files that they name.
  void QuotePtx(QuotedFiles& files) const;

 private:
  absl::Status LoadModules(const DavitKernel& raw, const Destination& destination);
  absl::Status CheckArgumentBytes() const;
  absl::Status CheckConstant(const DavitSpecialization& constant) const;
  absl::Status Fold(DavitKernel& raw, const Destination& destination);

  // The kernel's own, then its links.
  std::vector<std::shared_ptr<const NativeCode>> modules_;
  // The same, but for CUDA C++ on a device that checks. Plans never come from these, so that a
  // kernel has one plan on every device.
  std::vector<std::shared_ptr<const NativeCode>> modules_to_run_;
  std::vector<DavitModule> given_to_plugin_;
  const native::Entry* entry_ = nullptr;
  std::string folded_;
  bool could_be_cubin_ = false;
};

// How a message names one of a kernel's own parameters: `parameter 2 "count"`.
std::string NameParameter(uint32_t position, absl::string_view name);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_PLANS_NATIVE_KERNEL_H_
