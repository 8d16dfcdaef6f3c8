// The IR as text, for people and for tests.
//
//   workgroup_size 64 1 1
//   buffer @x slot 0
//   workgroup @tile size 256
//   %1:i32 = local_id i32(0)
//   %2:f32 = loop $1 (%3:i32 = i32(0), %4:f32 = f32(0)) {
//     %5:bool = ult %3, %1
//     if $2 %5 {
//       exit $2
//     } else {
//       exit $1 %4
//     }
//     %6:f32 = load @x[%3 * 4 + 0] within 4
//     %7:f32 = fadd %4, %6
//     %8:i32 = add %3, i32(1)
//     repeat $1 %8, %7
//   }
//   store @tile[%1 * 4 + 0] within 4 unchecked %2
//   exit $0
//
// A switch lists `case 1, 2 { ... }` regions and then `default { ... }`.

#ifndef DAVIT_COMPILER_IR_TEXT_H_
#define DAVIT_COMPILER_IR_TEXT_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// Numbers values and labels in order of appearance, and omits unused objects, so equal kernels
// print alike. With `locations`, a comment gives the source line wherever it changes.
std::string Print(const Module& module, bool locations = false);

// Reads what Print writes, and verifies it. Names of values and labels may be any word.
absl::StatusOr<Module> Parse(absl::string_view text);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_TEXT_H_
