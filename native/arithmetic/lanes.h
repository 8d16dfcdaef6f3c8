// Makes a function of one thread's operands into one of a warp's rows.

#ifndef DAVIT_NATIVE_ARITHMETIC_LANES_H_
#define DAVIT_NATIVE_ARITHMETIC_LANES_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "native/arithmetic/arithmetic.h"
#include "native/arithmetic/mode.h"

namespace davit::native::arithmetic {

// Those that an instruction lacks are zero.
struct Operands {
  uint64_t a = 0;
  uint64_t b = 0;
  uint64_t c = 0;
  uint64_t d = 0;
  uint64_t e = 0;
};

using Scalar = uint64_t (*)(Mode, const Operands&);

inline Mode ModeOf(const Rows& rows) { return std::bit_cast<Mode>(rows.mode); }
Operands OperandsOf(const Rows& rows, uint32_t lane);

template <typename Visitor>
void VisitLanes(uint32_t lanes, Visitor visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<uint32_t>(std::countr_zero(lanes)));
}

// Calls `scalar` on each element of the first type in a, b and c, extended, and packs or extends
// what it gives.
uint64_t ApplyToElements(Scalar scalar, Mode mode, const Operands& operands);

void ComputeLanes(const Rows& rows, Scalar scalar);
void ComputeElements(const Rows& rows, Scalar scalar);

// `kScalar` sees the registers as they are, and extends its own result.
template <Scalar kScalar>
void ByLane(const Rows& rows) {
  ComputeLanes(rows, kScalar);
}

// For an instruction whose sources and result all have its first type.
template <Scalar kScalar>
void ByElement(const Rows& rows) {
  ComputeElements(rows, kScalar);
}

// Copies the active lanes to the first result.
void Commit(const Rows& rows, const Row& values);

// Sets the active lanes of the first result to value_of(lane), which idle lanes may be asked for.
template <typename ValueOf>
void ComputeRow(const Rows& rows, ValueOf value_of) {
  if ((rows.lanes & (rows.lanes - 1)) == 0 && rows.lanes != 0) {
    const auto lane = static_cast<uint32_t>(std::countr_zero(rows.lanes));
    (*rows.results[0])[lane] = value_of(lane);
    return;
  }
  Row values;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = value_of(lane);
  Commit(rows, values);
}

template <typename T>
T FromRegister(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<double>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <auto kFunction, typename Result, typename... Sources, size_t... kIndices>
void ComputeWholeRow(const Rows& rows, Result (*)(Sources...), std::index_sequence<kIndices...>) {
  static_assert(std::is_integral_v<Result>);
  ComputeRow(rows, [&rows](uint32_t lane) -> uint64_t {
    return kFunction(FromRegister<Sources>((*rows.sources[kIndices])[lane])...);
  });
}

template <typename Result, typename... Sources>
constexpr std::index_sequence_for<Sources...> IndicesOf(Result (*)(Sources...)) {
  return {};
}

// For the commonest forms: a loop of its own, which the compiler can vectorise. `kFunction` takes
// and gives C++ types, and also runs on whatever the idle lanes hold.
template <auto kFunction>
void Quick(const Rows& rows) {
  ComputeWholeRow<kFunction>(rows, kFunction, IndicesOf(kFunction));
}

}  // namespace davit::native::arithmetic

#endif  // DAVIT_NATIVE_ARITHMETIC_LANES_H_
