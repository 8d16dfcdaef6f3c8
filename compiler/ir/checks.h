// The operations of a kernel that is compiled for checking. No other kernel has them.
//
//   check n, c, v...  tells an observer of site `n`, a constant, for the invocations where `c`
//                     holds. It may give an i32, which is zero for the others.
//   taint v, o        gives `v`, which is uninitialised if the origin `o` is not zero.
//   origin v          gives zero, or the origin of some uninitialised value that `v` depends on.
//                     It is for a use of `v`, which counts as defined from then on.
//   origin.whole v    is for a `v` that is only kept. It gives zero for an `or` that sets some
//   bits.
//
// The last three pass through the optimiser, which removes them wherever it can show that a value
// is defined. TrackOrigins then turns those that are left into arithmetic.

#ifndef DAVIT_COMPILER_IR_CHECKS_H_
#define DAVIT_COMPILER_IR_CHECKS_H_

#include <cstdint>
#include <optional>

#include "compiler/ir/builder.h"
#include "compiler/ir/ir.h"

namespace davit::ir {

// These append nothing where constants settle the outcome.
void Check(Builder& builder, uint32_t site, Value condition, const Values& operands = {});
Value CheckForOrigin(Builder& builder, uint32_t site, Value condition, const Values& operands);
Value Taint(Builder& builder, Value value, Value origin);
Value OriginOf(Builder& builder, Value value, Op op = Op::kOrigin);

// What one of these operations gives, if constants settle that and it has no effect.
std::optional<Value> SettledResult(Module& module, Op op, const Values& operands);

// Values keep their ids.
void RemoveChecks(Module& module);

// The bytes of an origin. An object that has one for each scalar of another is as many times larger
// as this is wider than the narrowest of those.
inline constexpr uint32_t kOriginBytes = 4;
// Where the origin of a scalar lies, in an object that is `scale` times larger.
Access ScaledAccess(Access access, uint32_t object, uint32_t scale);

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_CHECKS_H_
