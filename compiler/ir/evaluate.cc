#include "compiler/ir/evaluate.h"

#include <bit>
#include <cstring>
#include <utility>

#include "compiler/ir/rounding.h"
#include "compiler/ir/scalar.h"

namespace davit::ir {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T FromBits(uint64_t bits) {
  T value;
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <typename Function, typename Result, typename... Operands>
uint64_t CallOnBits(Result (Function::* /*signature*/)(Operands...) const,
                    const std::array<uint64_t, 3>& operands) {
  const Result result = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return Function{}(FromBits<Operands>(operands[kIndex])...);
  }(std::index_sequence_for<Operands...>{});
  uint64_t bits = 0;
  std::memcpy(&bits, &result, sizeof(Result));
  return bits;
}

}  // namespace

uint64_t Evaluate(Op op, Type result, Type operand, const std::array<uint64_t, 3>& operands) {
  if (IsDirected(op)) return EvaluateDirected(op, result, operand, operands);
  uint64_t bits = 0;
  VisitArithmetic(op, result, operand, [&]<typename Function>(Function) {
    bits = CallOnBits(&Function::operator(), operands);
    return true;
  });
  return bits;
}

uint64_t FloatBits(Type type, double value) {
  const auto bits = std::bit_cast<uint64_t>(value);
  return type == Type::kF64 ? bits : Evaluate(Op::kFToF, type, Type::kF64, {bits});
}

double FloatValue(Type type, uint64_t bits) {
  return std::bit_cast<double>(type == Type::kF64 ? bits
                                                  : Evaluate(Op::kFToF, Type::kF64, type, {bits}));
}

}  // namespace davit::ir
