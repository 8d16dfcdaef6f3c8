// The table of operations. The folder, the printer, the verifier and the backends all read it.

#ifndef DAVIT_COMPILER_IR_OP_H_
#define DAVIT_COMPILER_IR_OP_H_

#include <array>
#include <cstddef>
#include <cstdint>

namespace davit::ir {

// The types of an operation's operands and results.
enum class Form : uint8_t {
  // Arithmetic, which scalar.h and rounding.h define for every operand.
  kInteger,         // (I, I) -> I
  kBitwise,         // (I, I) -> I, or the same on bools
  kShift,           // (I, i32) -> I
  kWord,            // (i32) -> i32
  kIntegerCompare,  // (I, I) -> bool
  kDot,             // (i32, i32, i32) -> i32: the products of four pairs of bytes, plus the third
  kFloatUnary,      // (F) -> F
  kFloatBinary,     // (F, F) -> F
  kFloatTernary,    // (F, F, F) -> F
  kFloatCompare,    // (F, F) -> bool
  kApproximate,     // (f32) -> f32. The only results that may differ between backends.
  kSelect,          // (bool, T, T) -> T
  kConvert,         // (T) -> U
  // The rest.
  kPosition,   // (the constant i32 0, 1 or 2 for x, y or z) -> i32
  kOrigin,     // For checking; see checks.h.
  kSize,       // () -> i64: the bytes in `access.object`; with a stride, their IndexLimit
  kLoad,       // (index) -> T...: several results are neighbours in memory
  kStore,      // (index, T...)
  kAtomic,     // (index, T) -> T: the value before. Compare-exchange is (index, new, expected).
  kOrder,      // ()
  kSubgroup,   // Among the active lanes of a subgroup; see ir.h.
  kPrint,      // (i32, i64 or f64...): `access.object` is a table that holds a C format for them
  kCheck,      // For checking; see checks.h.
  kConstruct,  // Owns regions; see ir.h.
  kJump,       // Ends a region.
};

// clang-format off
//  enumerator, text, form, whether the first two operands commute
#define DAVIT_IR_OPS(OP)                                                 \
  OP(kAdd,              "add",          kInteger,        true)           \
  OP(kSub,              "sub",          kInteger,        false)          \
  OP(kMul,              "mul",          kInteger,        true)           \
  OP(kUMulHigh,         "umulhi",       kInteger,        true)           \
  OP(kSMulHigh,         "smulhi",       kInteger,        true)           \
  OP(kUDiv,             "udiv",         kInteger,        false)          \
  OP(kSDiv,             "sdiv",         kInteger,        false)          \
  OP(kURem,             "urem",         kInteger,        false)          \
  OP(kSRem,             "srem",         kInteger,        false)          \
  OP(kUMin,             "umin",         kInteger,        true)           \
  OP(kUMax,             "umax",         kInteger,        true)           \
  OP(kSMin,             "smin",         kInteger,        true)           \
  OP(kSMax,             "smax",         kInteger,        true)           \
  OP(kAnd,              "and",          kBitwise,        true)           \
  OP(kOr,               "or",           kBitwise,        true)           \
  OP(kXor,              "xor",          kBitwise,        true)           \
  OP(kShl,              "shl",          kShift,          false)          \
  OP(kUShr,             "ushr",         kShift,          false)          \
  OP(kSShr,             "sshr",         kShift,          false)          \
  OP(kPopCount,         "popcount",     kWord,           false)          \
  OP(kLeadingZeros,     "clz",          kWord,           false)          \
  OP(kBitReverse,       "bitreverse",   kWord,           false)          \
  OP(kUDot4,            "udot4",        kDot,            true)           \
  OP(kSDot4,            "sdot4",        kDot,            true)           \
  OP(kSUDot4,           "sudot4",       kDot,            false)          \
  OP(kEq,               "eq",           kIntegerCompare, true)           \
  OP(kNe,               "ne",           kIntegerCompare, true)           \
  OP(kULt,              "ult",          kIntegerCompare, false)          \
  OP(kULe,              "ule",          kIntegerCompare, false)          \
  OP(kSLt,              "slt",          kIntegerCompare, false)          \
  OP(kSLe,              "sle",          kIntegerCompare, false)          \
  OP(kFNeg,             "fneg",         kFloatUnary,     false)          \
  OP(kFAbs,             "fabs",         kFloatUnary,     false)          \
  OP(kSqrt,             "sqrt",         kFloatUnary,     false)          \
  OP(kFloor,            "floor",        kFloatUnary,     false)          \
  OP(kCeil,             "ceil",         kFloatUnary,     false)          \
  OP(kTrunc,            "trunc",        kFloatUnary,     false)          \
  OP(kRoundEven,        "roundeven",    kFloatUnary,     false)          \
  OP(kFlush,            "flush",        kFloatUnary,     false)          \
  OP(kFAdd,             "fadd",         kFloatBinary,    true)           \
  OP(kFSub,             "fsub",         kFloatBinary,    false)          \
  OP(kFMul,             "fmul",         kFloatBinary,    true)           \
  OP(kFDiv,             "fdiv",         kFloatBinary,    false)          \
  OP(kFMin,             "fmin",         kFloatBinary,    true)           \
  OP(kFMax,             "fmax",         kFloatBinary,    true)           \
  OP(kFma,              "fma",          kFloatTernary,   true)           \
  OP(kFEq,              "feq",          kFloatCompare,   true)           \
  OP(kFNe,              "fne",          kFloatCompare,   true)           \
  OP(kFLt,              "flt",          kFloatCompare,   false)          \
  OP(kFLe,              "fle",          kFloatCompare,   false)          \
  OP(kApproxRsqrt,      "approx.rsqrt", kApproximate,    false)          \
  OP(kApproxExp2,       "approx.exp2",  kApproximate,    false)          \
  OP(kApproxLog2,       "approx.log2",  kApproximate,    false)          \
  OP(kApproxSin,        "approx.sin",   kApproximate,    false)          \
  OP(kApproxCos,        "approx.cos",   kApproximate,    false)          \
  OP(kSelect,           "select",       kSelect,         false)          \
  OP(kZeroExtend,       "zext",         kConvert,        false)          \
  OP(kSignExtend,       "sext",         kConvert,        false)          \
  OP(kNarrow,           "narrow",       kConvert,        false)          \
  OP(kUToF,             "utof",         kConvert,        false)          \
  OP(kSToF,             "stof",         kConvert,        false)          \
  OP(kFToU,             "ftou",         kConvert,        false)          \
  OP(kFToS,             "ftos",         kConvert,        false)          \
  OP(kFToF,             "ftof",         kConvert,        false)          \
  OP(kFAddRz,           "fadd.rz",      kFloatBinary,    true)           \
  OP(kFSubRz,           "fsub.rz",      kFloatBinary,    false)          \
  OP(kFMulRz,           "fmul.rz",      kFloatBinary,    true)           \
  OP(kFDivRz,           "fdiv.rz",      kFloatBinary,    false)          \
  OP(kSqrtRz,           "sqrt.rz",      kFloatUnary,     false)          \
  OP(kFmaRz,            "fma.rz",       kFloatTernary,   true)           \
  OP(kUToFRz,           "utof.rz",      kConvert,        false)          \
  OP(kSToFRz,           "stof.rz",      kConvert,        false)          \
  OP(kFToFRz,           "ftof.rz",      kConvert,        false)          \
  OP(kFToFRu,           "ftof.ru",      kConvert,        false)          \
  OP(kFToFRd,           "ftof.rd",      kConvert,        false)          \
  OP(kBitcast,          "bitcast",      kConvert,        false)          \
  OP(kLocalId,          "local_id",     kPosition,       false)          \
  OP(kGroupId,          "group_id",     kPosition,       false)          \
  OP(kGroupCount,       "group_count",  kPosition,       false)          \
  OP(kBlockGroups,      "block_groups", kPosition,       false)          \
  OP(kThreadShare,      "thread_share", kPosition,       false)          \
  OP(kUnitId,           "unit_id",      kPosition,       false)          \
  OP(kUnitCount,        "unit_count",   kPosition,       false)          \
  OP(kUnitSeat,         "unit_seat",    kPosition,       false)          \
  OP(kTaint,            "taint",        kOrigin,         false)          \
  OP(kOrigin,           "origin",       kOrigin,         false)          \
  OP(kWholeOrigin,      "origin.whole", kOrigin,         false)          \
  OP(kSize,             "size",         kSize,           false)          \
  OP(kLoad,             "load",         kLoad,           false)          \
  OP(kLoadTiles,        "load.tiles",   kLoad,           false)          \
  OP(kLoadTransposed,   "load.tiles.t", kLoad,           false)          \
  OP(kStore,            "store",        kStore,          false)          \
  OP(kAtomicAdd,        "atomic.add",   kAtomic,         false)          \
  OP(kAtomicUMin,       "atomic.umin",  kAtomic,         false)          \
  OP(kAtomicUMax,       "atomic.umax",  kAtomic,         false)          \
  OP(kAtomicSMin,       "atomic.smin",  kAtomic,         false)          \
  OP(kAtomicSMax,       "atomic.smax",  kAtomic,         false)          \
  OP(kAtomicAnd,        "atomic.and",   kAtomic,         false)          \
  OP(kAtomicOr,         "atomic.or",    kAtomic,         false)          \
  OP(kAtomicXor,        "atomic.xor",   kAtomic,         false)          \
  OP(kAtomicExchange,   "atomic.xchg",  kAtomic,         false)          \
  OP(kAtomicCompareExchange, "atomic.cas", kAtomic,      false)          \
  OP(kAtomicFAdd,       "atomic.fadd",  kAtomic,         false)          \
  OP(kAtomicFMin,       "atomic.fmin",  kAtomic,         false)          \
  OP(kAtomicFMax,       "atomic.fmax",  kAtomic,         false)          \
  OP(kBarrier,          "barrier",      kOrder,          false)          \
  OP(kFence,            "fence",        kOrder,          false)          \
  OP(kBallot,           "ballot",       kSubgroup,       false)          \
  OP(kShuffle,          "shuffle",      kSubgroup,       false)          \
  OP(kShuffleXor,       "shuffle.xor",  kSubgroup,       false)          \
  OP(kShuffleUp,        "shuffle.up",   kSubgroup,       false)          \
  OP(kShuffleDown,      "shuffle.down", kSubgroup,       false)          \
  OP(kReduce,           "reduce",       kSubgroup,       false)          \
  OP(kScan,             "scan",         kSubgroup,       false)          \
  OP(kSubgroupBarrier,  "meet",         kSubgroup,       false)          \
  OP(kTranspose,        "tile.transpose", kSubgroup,       false)        \
  OP(kSpread,           "tile.spread",  kSubgroup,       false)          \
  OP(kSpreadTransposed, "tile.spread.t", kSubgroup,       false)         \
  OP(kMmaF16,           "mma.f16",      kSubgroup,       false)          \
  OP(kMmaF32,           "mma.f32",      kSubgroup,       false)          \
  OP(kMmaUU,            "mma.uu",       kSubgroup,       false)          \
  OP(kMmaUS,            "mma.us",       kSubgroup,       false)          \
  OP(kMmaSU,            "mma.su",       kSubgroup,       false)          \
  OP(kMmaSS,            "mma.ss",       kSubgroup,       false)          \
  OP(kPrint,            "print",        kPrint,          false)          \
  OP(kCheck,            "check",        kCheck,          false)          \
  OP(kBlock,            "block",        kConstruct,      false)          \
  OP(kIf,               "if",           kConstruct,      false)          \
  OP(kSwitch,           "switch",       kConstruct,      false)          \
  OP(kLoop,             "loop",         kConstruct,      false)          \
  OP(kExit,             "exit",         kJump,           false)          \
  OP(kRepeat,           "repeat",       kJump,           false)
// clang-format on

#define DAVIT_IR_OP_ENUMERATOR(name, text, form, commutes) name,
enum class Op : uint8_t { DAVIT_IR_OPS(DAVIT_IR_OP_ENUMERATOR) };
#undef DAVIT_IR_OP_ENUMERATOR

struct OpInfo {
  const char* text;
  Form form;
  bool commutes;
};

#define DAVIT_IR_OP_ROW(name, text, form, commutes) OpInfo{text, Form::form, commutes},
inline constexpr std::array kOps = {DAVIT_IR_OPS(DAVIT_IR_OP_ROW)};
#undef DAVIT_IR_OP_ROW

constexpr const OpInfo& InfoOf(Op op) { return kOps[static_cast<size_t>(op)]; }
constexpr Form FormOf(Op op) { return InfoOf(op).form; }
constexpr const char* NameOf(Op op) { return InfoOf(op).text; }

constexpr bool IsArithmetic(Op op) { return FormOf(op) <= Form::kConvert; }

// Has one result, no effect, and gives the same for the same operands within one invocation.
constexpr bool IsPure(Op op) { return FormOf(op) <= Form::kSize; }

// Pure, and about one instruction on a GPU: worth running needlessly to save a branch.
constexpr bool IsCheap(Op op) {
  return IsPure(op) && (op < Op::kUDiv || op > Op::kSRem) && op != Op::kFDiv && op != Op::kSqrt &&
         op != Op::kFDivRz && op != Op::kSqrtRz;
}

// Which of the device's compute units runs the subgroup, how many there are, and the subgroup's
// place in that unit. The axis is zero.
constexpr bool IsOfUnit(Op op) { return op >= Op::kUnitId && op <= Op::kUnitSeat; }
constexpr bool IsAccess(Op op) { return FormOf(op) >= Form::kLoad && FormOf(op) <= Form::kAtomic; }
constexpr bool UsesObject(Op op) { return IsAccess(op) || op == Op::kSize || op == Op::kPrint; }
constexpr bool IsWrite(Op op) { return op == Op::kStore || FormOf(op) == Form::kAtomic; }
constexpr bool IsFloatAtomic(Op op) { return op >= Op::kAtomicFAdd && op <= Op::kAtomicFMax; }
constexpr bool IsShuffle(Op op) { return op >= Op::kShuffle && op <= Op::kShuffleDown; }
constexpr bool Combines(Op op) { return op == Op::kReduce || op == Op::kScan; }
constexpr bool IsTileOperation(Op op) { return op >= Op::kTranspose && op <= Op::kMmaSS; }
constexpr bool IsTileLoad(Op op) { return op == Op::kLoadTiles || op == Op::kLoadTransposed; }
constexpr bool IsSpread(Op op) { return op == Op::kSpread || op == Op::kSpreadTransposed; }
constexpr bool IsMma(Op op) { return op >= Op::kMmaF16 && op <= Op::kMmaSS; }
constexpr bool IsConstruct(Op op) { return FormOf(op) == Form::kConstruct; }
constexpr bool IsJump(Op op) { return FormOf(op) == Form::kJump; }

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_OP_H_
