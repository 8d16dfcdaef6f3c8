// A compiled kernel.

#ifndef DAVIT_BACKENDS_NULL_EXECUTABLE_H_
#define DAVIT_BACKENDS_NULL_EXECUTABLE_H_

#include <memory>
#include <utility>

#include "backends/common/objects.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/lowering.h"

namespace davit::null {

class Executable final : public backend::Executable {
 public:
  explicit Executable(Code code) : code_(std::move(code)) {}

  bool deterministic() const override { return code_.deterministic; }
  const Code& code() const { return code_; }

  // Its device's. It is set once, before anything runs.
  const AddressBook* addresses() const { return addresses_.get(); }
  void set_addresses(std::shared_ptr<const AddressBook> book) { addresses_ = std::move(book); }

 private:
  Code code_;
  std::shared_ptr<const AddressBook> addresses_;
};

inline const Code& CodeOf(const backend::Pipeline& pipeline) {
  return static_cast<const Executable&>(pipeline.executable()).code();
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTABLE_H_
