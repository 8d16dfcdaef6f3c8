// The IR as bytes, for the disk cache. Unlike the text form, it keeps everything.

#ifndef DAVIT_COMPILER_IR_BINARY_H_
#define DAVIT_COMPILER_IR_BINARY_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/encoding.h"
#include "compiler/ir/ir.h"

namespace davit {

DAVIT_ENCODE_FIELDS(ir::Location, file, line);

}  // namespace davit

namespace davit::ir {

std::string ToBinary(const Module& module);

// Reads what this build's ToBinary wrote, and verifies it.
absl::StatusOr<Module> FromBinary(absl::string_view bytes);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_BINARY_H_
