#include <array>
#include <span>

#include "conformance/differential/forms.h"
#include "conformance/differential/profile.h"
#include "conformance/differential/type.h"

namespace davit::differential {
namespace {

constexpr Components kWords = kInt | kUint;
constexpr Features kLanes = kSubgroups | kVarying;

constexpr auto kExpressions = std::to_array<Form>({
    // Any type.
    {4, kAll, 0, "($bool ? $T : $T)"},
    {3, kAll, kVector, "#T(mix($T, $T, $B))"},
    {3, kAll, kVector, "#T($S, $V)"},
    {2, kAll, 0, "$V.#swizzle"},
    {1, kAll, kScalar, "$V[$uint & 3u]"},

    // Integers.
    {24, kIntegers, 0, "($T <<+ - * ^ + - ^>> $T)"},
    {3, kIntegers, 0, "($T <<& |>> $T)"},
    {2, kIntegers, 0, "(<<~ ->>$T)"},
    {3, kIntegers, 0, "#T(<<min max>>($T, $T))"},
    {1, kIntegers, 0, "#T(clamp($T, #T(#k), #T(100)))"},
    {2, kSigned, 0, "(#T(<<abs sign>>($T)) ^ $T)"},
    {2, kIntegers, 0, "($T << ($A & #A(#bits - 1)))"},
    {2, kIntegers, 0, "($T >> ($A & #A(#bits - 1)))"},
    {3, kUnsigned, 0, "($T <</ %>> (($T >> #shift) | #T(#k)))"},
    {2, kSigned, 0, "($T / (($T & #T(63)) <<+ ->> #T(65)))"},
    // Vulkan defines no remainder of a negative number.
    {2, kSigned, 0, "(($T & #max) % (($T & #T(63)) + #T(1)))"},
    {8, kIntegers, 0, "#T($A)"},
    {1, kIntegers, 0, "(#T($B) + $T)"},
    {2, kWords, 0, "(#T(<<bitCount findLSB findMSB>>($T)) + $T)"},
    {1, kWords, 0, "bitfieldReverse($T)"},
    {2, kWords, 0, "bitfieldExtract($T, $int & 15, ($int & 15) + <<0 1>>)"},
    {1, kWords, 0, "bitfieldInsert($T, $T, $int & 15, ($int & 15) + <<0 1>>)"},
    {2, kWords, kScalar | kWithInt8, "#T(pack32($u8vec4))"},
    {2, kWords, kScalar | kWithInt16, "#T(pack32($i16vec2))"},
    {4, kInt64 | kUint64, kScalar, "#T(pack64($uvec2))"},
    {3, kInt8 | kUint8, 0, "#T(unpack8($uint).#swizzle)"},
    {3, kInt16 | kUint16, kScalar, "#T(unpack16($uint).<<x y>>)"},
    {2, kWords, kScalar | kWithInt64, "#T(unpack32($uint64_t).<<x y>>)"},
    {2, kWords, kScalar | kDotProducts, "#T(dotPacked4x8EXT($<<int uint>>, $<<int uint>>))"},
    {1, kWords, kScalar | kDotProducts, "#T(dotPacked4x8AccSatEXT($int, $<<int uint>>, $int))"},
    {1, kWords, kScalar | kDotProducts, "#T(dotPacked4x8AccSatEXT($uint, $uint, $uint))"},
    {1, kWords, kScalar | kDotProducts | kWithInt8, "#T(dotEXT($<<i u>>8vec4, $<<i u>>8vec4))"},
    {1, kWords, kScalar | kDotProducts | kWithInt16, "#T(dotEXT($<<i u>>16vec2, $i16vec2))"},

    // What the optimiser looks for: constants, repeated operands, and values of a known range.
    {8, kIntegers, 0, "($T <<+ - * ^ + - * ^ | &>> #c)"},
    {1, kIntegers, 0, "(#c - $T)"},
    {3, kIntegers, 0, "(($T <<+ - ^ * |>> #c) <<+ - * ^ &>> #c)"},
    {2, kIntegers, 0, "(($T + #c) <<+ ->> ($T <<+ ->> #c))"},
    {1, kIntegers, 0, "(#T(<<min max>>(<<min max>>($T, #c), #c)) + $T)"},
    {2, kIntegers, 0, "(($T <<+ ^>> #c) << #shift)"},
    {3, kIntegers, 0, "($T >> #shift)"},
    {1, kIntegers, 0, "((($T << #shift) << #shift) ^ $0)"},
    {2, kIntegers, 0, "((($T >> #shift) >> #shift) - $0)"},
    {1, kIntegers, 0, "(($T << #k) >> #k)"},
    {2, kIntegers, 0, "(($T <<- ^ & | + *>> $0) + $T)"},
    {1, kIntegers, 0, "(($T <<+ - *>> $T) <<+ ^>> ($1 <<+ - *>> $0))"},
    {3, kUnsigned, 0, "($T <</ %>> #T(#d))"},
    {3, kSigned, 0, "($T / #T(<<#d #d -2 -3 -8 -128>>))"},
    {1, kSigned, 0, "(($T & #max) % #T(#d))"},
    {3, kIntegers, 0, "#T(#A($T) <<+ - * ^>> #A($T))"},
    {2, kIntegers, 0, "#T((#A($T & #c) <<+ - *>> #A(#d)) / #A(#d))"},
    {2, kIntegers, 0, "((($T & #T(#d)) <<+ - * |>> ($T & #T(#d))) >> <<0 1 #k>>)"},
    {2, kIntegers, kScalar, "($T <<< <= > >=>> #c ? #T(<<min max>>($0, #c)) : $0 / #T(#d))"},

    // Conditions.
    {14, kBool, kScalar, "(($uint & <<1u 2u 4u 16u 3u>>) <<== !=>> 0u)"},
    {8, kBool, kScalar | kVarying, "((lid + $uint) % <<2u 3u 5u>> <<== !=>> 0u)"},
    {3, kBool, kScalar | kVarying, "(lid <<< >= !=>> <<1u 5u 16u 31u 32u 33u>>)"},
    {8, kBool, kScalar, "($A <<< <= > >=>> $A)", kNumbers},
    {2, kBool, kScalar, "($A <<< <= > >= == !=>> <<$0 #A(0) #A(#d) #A(-1)>>)", kNumbers},
    {4, kBool, kScalar, "((($A & #A(#d)) <<+ - *>> #A(#k)) <<< <= > >= == !=>> #A(<<#k #d>>))"},
    {1, kBool, kScalar, "(($bool ? #k : #k) <<< == !=>> #k)"},
    {6, kBool, kScalar, "($bool <<&& || ^^ ==>> $bool)"},
    {2, kBool, kScalar, "(!$bool)"},
    {1, kBool, kScalar, "($bool ? <<true false $0>> : $bool)"},
    {1, kBool, kScalar, "($bool ? $bool : <<true false $0>>)"},
    {1, kBool, kScalar, "<<any all>>($bvec<<2 3>>)"},
    {20, kBool, kVector, "<<lessThan lessThanEqual greaterThan notEqual>>($A, $A)", kNumbers},
    {2, kBool, kVector, "not($T)"},

    // Floats whose every step is exact, so that no rounding mode, fusing or flushing shows.
    {4, kFloats, 0, "<<min max>>($T, $T)"},
    {3, kFloats, 0, "<<- abs sign>>($T)"},
    {1, kFloats, 0, "clamp($T, #T(-#k), #T(#d))"},
    {1, kFloats, 0, "step($T, $T)"},
    {4, kFloats, 0, "#T($A)", kFloats},
    {8, kFloats, kExact, "<<floor ceil trunc>>(($T <<+ ->> $T) * #T(<<0.5 0.25>>))"},
    {8, kFloats, kExact, "<<floor ceil trunc>>(($T * $T <<+ ->> $T) * #T(0.015625))"},
    // Not doubles, for which lavapipe 26.2 takes 1.5 to 1.
    {3, kHalf | kFloat, kExact, "roundEven(($T <<+ ->> $T) * #T(<<0.5 0.25>>))"},
    {3, kFloats, kExact, "floor(fma($T, $T, $T) * #T(0.015625))"},
    {2, kFloats, kExact, "(fract($T * #T(0.125)) * #T(8))"},
    {2, kFloats, kExact, "($T <<*#T(1) +#T(0) -#T(0) *#T(-1)>>)"},
    {2, kFloats, kExact, "#T($A & #A(31))"},
    {2, kFloat | kDouble, kExact | kScalar, "floor(dot($V, $V) * #T(0.0078125))"},
    {5, kSigned, kExact, "(#T($A * #A(<<1 0.75 2.5>>)) + $T)", kFloats},
    {2, kUnsigned, kExact, "(#T(abs($A) * #A(<<1 0.75 7>>)) + $T)", kFloats},
    {1, kUint, kExact | kScalar, "floatBitsToUint(abs($float) + 0.5)"},
    {1, kUint, kExact | kScalar, "packHalf2x16(abs($vec2) + 0.5)"},

    // What only Davit defines. The payload of a NaN must never reach an integer.
    {4, kIntegers, kDefined, "($T <</ %>> <<$T #c ($T&#T(3)) ($T&#c)>>)"},
    {1, kIntegers, kDefined, "($T << $A)"},
    {1, kIntegers, kDefined, "($T >> $A)"},
    {5, kIntegers, kDefined, "#T($A * #A(<<1 100 30000>>))", kFloats},
    {2, kUint, kOutOfBounds | kScalar, "(words[$uint <<&127u %70u +0u>>] + $T)"},
    {2, kIntegers, kOutOfBounds | kScalar, "(#T(table[$uint % 300u]) + $T)"},
    {1, kUint, kDefined | kScalar, "pack<<Half Unorm Snorm>>2x16(mix($vec2, vec2(1), isnan($0)))"},
    {2, kBool, kDefined, "<<isnan isinf>>($A)", kFloats},
    {20, kFloats, kDefined, "($T <<+ - * />> <<$T $T #c>>)"},
    {6, kFloats, kDefined, "($T * $T <<+ ->> $T)"},
    {4, kFloats, kDefined, "<<fma mix smoothstep>>($T, $T, $T)"},
    {4, kFloats, kDefined, "<<floor ceil trunc round roundEven fract normalize>>($T)"},
    {2, kFloats, kDefined, "sqrt(<<abs abs ->>($T))"},
    {2, kFloats, kDefined, "<<mod reflect>>($T, $T)"},
    {2, kFloats, kDefined | kScalar, "<<dot distance>>($V, $V)"},
    {3, kFloats, kDefined, "#T($A)"},
    {1, kFloat, kDefined | kScalar, "ldexp($T, $int % 160)"},
    {2, kFloat, kDefined | kScalar, "<<uintBitsToFloat($uint) unpackHalf2x16($uint).y>>"},
    {2, kHalf, kDefined | kScalar, "unpackFloat2x16($uint).x"},
    {2, kDouble, kDefined | kScalar, "packDouble2x32($uvec2)"},
    {4, kHalf | kFloat, kDefined | kScalar,
     "<<sin cos tan atan exp exp2 tanh sinh cosh asinh>>($T)"},
    {2, kHalf | kFloat, kDefined | kScalar, "<<log log2 acosh>>(abs($T))"},
    {1, kHalf | kFloat, kDefined | kScalar, "<<asin acos atanh>>(fract($T))"},
    {1, kHalf | kFloat, kDefined | kScalar, "<<pow atan>>(abs($T), $T)"},

    // Subgroups, in any flow.
    {7, kNumbers, kLanes, "subgroup<<Inclusive Exclusive>><<Add Add Mul Min Max>>($T)"},
    {7, kNumbers, kLanes, "subgroup<<Add Add Mul Min Max>>($T)"},
    {3, kIntegers | kBool, kLanes,
     "subgroup<<Xor And Or InclusiveXor ExclusiveAnd ExclusiveOr>>($T)"},
    {4, kNumbers, kLanes, "subgroupClustered<<Add Mul Min Max>>($T, <<1u 2u 4u 8u 16u 32u>>)"},
    {1, kIntegers | kBool, kLanes, "subgroupClustered<<And Or Xor>>($T, <<2u 4u 8u 16u>>)"},
    {7, kAll, kLanes, "subgroupShuffle<<Xor Up Down>>($T, <<#ku 16u $uint&31u>>)"},
    {4, kAll, kLanes, "subgroupShuffle($T, <<$uint $same>> & 31u)"},
    {3, kAll, kLanes, "subgroupBroadcastFirst($T)"},
    {2, kAll, kLanes, "subgroupBroadcast($T, <<0u #ku 31u>>)"},
    {2, kAll, kLanes, "subgroupQuadSwap<<Horizontal Vertical Diagonal>>($T)"},
    {1, kAll, kLanes, "subgroupQuadBroadcast($T, <<0u 1u 2u 3u>>)"},
    {2, kAll, kLanes | kRotations, "subgroupRotate($T, $same & 31u)"},
    {1, kAll, kLanes | kRotations, "subgroupClusteredRotate($T, #ku, <<2u 4u 8u 16u>>)"},
    {6, kUint, kLanes | kScalar, "subgroupBallot(<<$bool true>>).x"},
    {3, kUint, kLanes | kScalar,
     "subgroupBallot<<BitCount InclusiveBitCount ExclusiveBitCount>>(subgroupBallot($bool))"},
    {1, kUint, kLanes | kScalar, "subgroupBallotFind<<LSB MSB>>(subgroupBallot($bool) | 256u)"},
    {1, kUint, kLanes | kScalar, "(gl_Subgroup<<Eq Ge Gt Le Lt>>Mask.x ^ $T)"},
    {1, kUint, kLanes | kScalar, "(gl_<<SubgroupID SubgroupInvocationID NumSubgroups>> + $T)"},
    {5, kBool, kLanes | kScalar, "subgroup<<All Any AllEqual>>($bool)"},
    {1, kBool, kLanes | kScalar, "subgroupAllEqual($A)", kNumbers},
    {3, kBool, kLanes | kScalar, "(subgroupElect() <<== !=>> true)"},
    {1, kBool, kLanes | kScalar, "subgroupInverseBallot(uvec4($same))"},
    {1, kBool, kLanes | kScalar, "subgroupBallotBitExtract(subgroupBallot($bool), $uint & 31u)"},
});

}  // namespace

std::span<const Form> ExpressionForms() { return kExpressions; }

}  // namespace davit::differential
