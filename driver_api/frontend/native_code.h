// Any native format, made into code that a plugin can take, with what it offers.

#ifndef DAVIT_DRIVER_API_FRONTEND_NATIVE_CODE_H_
#define DAVIT_DRIVER_API_FRONTEND_NATIVE_CODE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/fingerprint.h"
#include "davit/abi_base.h"
#include "native/contents.h"
#include "native/ptx/module.h"

namespace davit::driver {

// What a device, or `davit compile --arch`, wants. The default serves reflection.
struct NativeTarget {
  std::string architecture;  // "sm_90"; empty for whatever the program was made with.
  bool linked = false;       // CUDA C++ is then compiled as relocatable.
  bool fast_math = false;    // An error for anything but CUDA C++.
  // For CUDA C++: NVRTC's own cubin, for a driver that is older than its PTX. It is still PTX if
  // no cubin that NVRTC may make would run on `architecture`.
  bool wants_cubin = false;
  bool checked = false;  // CUDA C++ then keeps its faults, its lines and its variables' names.
};

struct NativeCode {
  uint32_t format = 0;  // PTX, CUBIN or FATBIN: what a plugin may be given.
  std::string code;
  // For PTX and CUDA C++; and for a fatbin, its best PTX for the target, if it has any.
  std::shared_ptr<const native::Module> ptx;
  // With source names, and C++ types wherever they can be known (mangled symbols too, in any
  // format).
  native::Contents contents;
  std::string warnings;
  Fingerprint fingerprint;  // Of `code`.
  // For CUDA C++: the symbol of each instance as the host spelled it, and the kernel templates.
  std::map<std::string, std::string> instances;
  std::vector<std::string> templates;
};

// For any native format. Remembered in memory; NVRTC's results on disk too. Errors start with
// `name`, or with the file and line of the user's source.
absl::StatusOr<std::shared_ptr<const NativeCode>> LoadNative(uint32_t format, DavitBytes code,
                                                             absl::string_view name,
                                                             const NativeTarget& target);

// By symbol, by source name (spaces aside, as the host spelled an instance too), or the only one
// for an empty name. Namespaces and template arguments may be left out where that leaves one.
// Errors list what there is, and read well after "file: ".
absl::StatusOr<const native::Entry*> FindEntry(const NativeCode& code, absl::string_view name);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_NATIVE_CODE_H_
