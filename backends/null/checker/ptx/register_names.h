// Which of the source's scalar variables a step reads, where debugging information tells. PTX with
// no source lines is its own source.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_REGISTER_NAMES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_REGISTER_NAMES_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/ptx/variables.h"
#include "native/executor/code.h"
#include "native/ptx/module.h"

namespace davit::null::check {

// It has only those that are set on several paths, since no other can be set on just some.
class RegisterNames {
 public:
  RegisterNames(const native::Code& code, const PtxVariables& variables);

  // Empty if it is not known.
  absl::string_view Of(uint32_t step, native::Slot source) const;

 private:
  // `names` are by register.
  void AddStep(uint32_t index, const native::Step& step, const native::Instruction& instruction,
               const std::vector<absl::string_view>& names);

  absl::flat_hash_map<std::pair<uint32_t, native::Slot>, std::string> names_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_REGISTER_NAMES_H_
