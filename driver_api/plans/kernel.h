// A host's DavitKernel, checked and reflected.

#ifndef DAVIT_DRIVER_API_PLANS_KERNEL_H_
#define DAVIT_DRIVER_API_PLANS_KERNEL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "compiler/interface.h"
#include "davit/abi_pipeline.h"
#include "driver_api/frontend/quoted_files.h"
#include "driver_api/plans/native_kernel.h"

namespace davit::driver {

// Borrows the host's code and strings, so it lasts for one call.
class Kernel {
 public:
  // The slow parts are remembered, so a kernel seen before costs one hash of its code.
  static absl::StatusOr<std::unique_ptr<Kernel>> Check(const DavitKernel* given,
                                                       const Destination& destination = {});

  // As a plugin gets it: named, with its entry point chosen and its specialisations sorted, and
  // with SPIR-V aligned and in the host's byte order. Native code is compiled and folded.
  const DavitKernel& raw() const { return raw_; }
  const char* name() const { return raw_.name; }
  // Null for any format but SPIR-V.
  const compiler::Interface* interface() const { return interface_.get(); }
  // Null for a format that is not native.
  const NativeKernel* native() const { return native_.get(); }

  // Those of a host that passes on a kernel and a plan as a plugin got them. Usually none.
  absl::Span<const DavitArgument> relayed_arguments() const { return relayed_arguments_; }
  // Borrows them.
  void SetArguments(absl::Span<const DavitArgument> arguments);

  // Reflects it again, for its arrays of buffers with no length. The result borrows from this.
  absl::StatusOr<Kernel> WithArrayLengths(const compiler::ArrayLengths& lengths) const;

 private:
  absl::Status SortSpecializations();
  absl::Status CheckBuiltin();
  absl::Status CheckSpirv();
  // `given` is as the host gave it.
  void GatherSources(const DavitKernel& given);

  DavitKernel raw_ = {};
  std::vector<DavitSpecialization> specializations_;
  absl::Span<const DavitArgument> relayed_arguments_;
  std::vector<uint32_t> converted_code_;
  std::shared_ptr<const compiler::Interface> interface_;
  std::shared_ptr<const NativeKernel> native_;
  QuotedFiles quoted_;
  std::vector<DavitSourceFile> sources_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_PLANS_KERNEL_H_
