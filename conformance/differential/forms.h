// The grammar of generated kernels: tables of GLSL with holes.
//
// A form is filled for a type T, and a second type A of the same length. P and Q are types that a
// kernel keeps throughout; Q is one of integers.
//
//   <<a b c>>       One of the words. A shift has a space after it, and so is not taken for this.
//   $T $A $P $Q     An expression of that type. So is $uint, $i8vec4 or any other type's name.
//   $S $V $B        One of T's scalar, of a vector of four of those, and of bools as long as T.
//   $same $agreed   A uint and a bool that are the same throughout the workgroup.
//   $place          A variable of type T to assign to.
//   $0 to $9        An earlier hole of this form again. Expressions have no side effects.
//   $block          Statements in the same flow. The condition round them must be uniform.
//   $branch         Statements under a divergent condition.
//   $loop $case     The body of a loop with the counter i#n, and of a case. Both may diverge.
//   $jump           A break, a continue or a return under a divergent condition.
//   $uniformLoop $uniformCase $uniformJump   The same where flow stays uniform.
//   #T #A #P #Q #S  The type's name.
//   #c              A constant of type T. #max is the greatest signed one.
//   #bits #length   Of T. #shift is below the first, and #swizzle has as many letters as the
//   second. #k #d           A number from 1 to 7, and a divisor from 1 to 127. #n              A
//   number that sets this form's variables apart from all others. #note           The function that
//   mixes a T into the invocation's hash; also #noteP and #noteQ. #call           A call that gives
//   a uint. #uniformCall may reach barriers.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_FORMS_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_FORMS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "conformance/differential/profile.h"
#include "conformance/differential/type.h"

namespace davit::differential {

// Features of one kernel, beside those of its profile.
inline constexpr Features kExact = 1 << 13;  // Each float is a whole number from -32 to 32.
inline constexpr Features kOutOfBounds = 1 << 14;
inline constexpr Features kShared = 1 << 15;
inline constexpr Features kAtomics = 1 << 16;
inline constexpr Features kRecords = 1 << 17;
inline constexpr Features kCells = 1 << 18;
// Features of a place in a kernel.
inline constexpr Features kScalar = 1 << 19;
inline constexpr Features kVector = 1 << 20;
inline constexpr Features kVarying = 1 << 21;      // The value may differ between invocations.
inline constexpr Features kUniformFlow = 1 << 22;  // All invocations that have not ended are here.
inline constexpr Features kNesting = 1 << 23;
inline constexpr Features kLooping = 1 << 24;
inline constexpr Features kJumps = 1 << 25;
inline constexpr Features kUniformJumps = 1 << 26;
inline constexpr Features kCalls = 1 << 27;
inline constexpr Features kUniformCalls = 1 << 28;

struct Form {
  uint32_t weight;
  Components types;  // What T may be.
  Features needs;
  std::string_view text;
  Components others = kIntegers;  // What A may be.
};

std::span<const Form> ExpressionForms();
std::span<const Form> StatementForms();

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_FORMS_H_
