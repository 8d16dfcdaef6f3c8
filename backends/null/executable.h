// A compiled kernel.

#ifndef DAVIT_BACKENDS_NULL_EXECUTABLE_H_
#define DAVIT_BACKENDS_NULL_EXECUTABLE_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/common/objects.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/kernel.h"
#include "base/status.h"

namespace davit::null {

namespace check {
class Session;
}  // namespace check

class Executable : public backend::Executable {
 public:
  // Whether it may do anything with any binding, whatever the plan says.
  virtual bool is_native() const { return false; }
  // Runs one grid. `name` is the pipeline's, for errors.
  virtual absl::Status Run(absl::string_view name, const Launch& launch, Helpers helpers) const = 0;

  // Its device's. They are set once, before anything runs.
  const AddressBook* addresses() const { return addresses_.get(); }
  check::Session* device_session() const {
    return device_session_.get();
  }  // Null unless it checks.
  void Attach(std::shared_ptr<const AddressBook> book, std::shared_ptr<check::Session> session) {
    addresses_ = std::move(book);
    device_session_ = std::move(session);
  }

 private:
  std::shared_ptr<const AddressBook> addresses_;
  std::shared_ptr<check::Session> device_session_;
};

class SpirvExecutable final : public Executable {
 public:
  explicit SpirvExecutable(std::unique_ptr<Kernel> kernel) : kernel_(std::move(kernel)) {}

  bool deterministic() const override { return kernel_->deterministic(); }
  uint64_t static_shared_bytes() const override { return kernel_->shared_bytes(); }
  absl::Status Run(absl::string_view name, const Launch& launch, Helpers helpers) const override {
    return At(name, kernel_->Run(launch, helpers));
  }

 private:
  std::unique_ptr<Kernel> kernel_;
};

inline const Executable& ExecutableOf(const backend::Pipeline& pipeline) {
  return static_cast<const Executable&>(pipeline.executable());
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTABLE_H_
