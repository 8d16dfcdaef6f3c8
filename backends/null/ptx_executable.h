// A PTX kernel, and the variables of its program.

#ifndef DAVIT_BACKENDS_NULL_PTX_EXECUTABLE_H_
#define DAVIT_BACKENDS_NULL_PTX_EXECUTABLE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/objects.h"
#include "backends/common/program.h"
#include "backends/null/checker/session.h"
#include "backends/null/executable.h"
#include "backends/null/executor/address_book.h"
#include "davit/abi_pipeline.h"
#include "native/executor/executor.h"

namespace davit::null {
namespace check {
struct CheckedPtxKernel;
}  // namespace check

// The one that the pipeline cache holds has no variables, and is never run. Each pipeline takes a
// copy with some.
class PtxExecutable final : public Executable {
 public:
  // With a session, each launch is checked.
  static absl::StatusOr<std::shared_ptr<PtxExecutable>> Compile(
      const backend::Program& program, std::shared_ptr<check::Session> session = nullptr);
  PtxExecutable(std::shared_ptr<const native::DecodedKernel> kernel,
                std::vector<DavitArgument> arguments, bool pure,
                std::shared_ptr<const check::CheckedPtxKernel> checked)
      : kernel_(std::move(kernel)),
        arguments_(std::move(arguments)),
        pure_(pure),
        checked_(std::move(checked)) {}

  // With the variables of `sibling`; or if that is null, with new ones.
  absl::StatusOr<std::shared_ptr<PtxExecutable>> WithVariables(const PtxExecutable* sibling) const;
  absl::StatusOr<std::shared_ptr<backend::Buffer>> FindVariable(
      absl::string_view symbol, std::shared_ptr<AddressBook> book) const;

  bool deterministic() const override { return pure_; }
  bool is_native() const override { return true; }
  uint64_t static_shared_bytes() const override { return kernel_->static_shared_bytes(); }
  uint32_t max_workgroup_invocations() const override { return kernel_->max_threads(); }
  absl::Status Run(absl::string_view name, const Launch& launch, Helpers helpers) const override;

 private:
  struct Storage;

  std::vector<std::byte> PackArguments(const Launch& launch) const;

  std::shared_ptr<const native::DecodedKernel> kernel_;
  std::vector<DavitArgument> arguments_;
  bool pure_;
  std::shared_ptr<const check::CheckedPtxKernel> checked_;  // Or null.
  std::shared_ptr<const Storage> storage_;
  std::span<std::byte> variables_;  // In `storage_`.
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_PTX_EXECUTABLE_H_
