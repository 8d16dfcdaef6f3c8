// The multiply-adds of tensor cores: mma and wmma.mma. Each tile of the result is a step.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "base/tensor_core.h"
#include "native/arithmetic/encoding.h"
#include "native/executor/fragment.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// Bits of `mode`. `immediate` is the registers that a lane has of each factor. The sources are
// those of the tall factor, of the flat one and of the addend.
constexpr uint32_t kSignedTall = 1;
constexpr uint32_t kSignedFlat = 2;
constexpr uint32_t kSaturatedSum = 4;

constexpr uint32_t kMostFactorRegisters = 2;

template <typename T>
using FactorLines = std::array<std::array<T, kMostFactorRegisters * 16 / sizeof(T)>, kTileLines>;

template <typename T>
FactorLines<T> ReadFactor(const Step& step, const Warp& warp, uint32_t first_source) {
  constexpr uint32_t kRun = 4 / sizeof(T);
  FactorLines<T> lines = {};
  for (uint32_t i = 0; i < step.immediate; ++i) {
    const uint64_t* const words = warp.Read(step.source(first_source + i)).data();
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      T* const run = &lines[lane / kRunsInLine][(i * kRunsInLine + lane % kRunsInLine) * kRun];
      for (uint32_t j = 0; j < kRun; ++j) run[j] = static_cast<T>(words[lane] >> (32 / kRun * j));
    }
  }
  return lines;
}

// Sets each element of the result's tile to sum(tall line, flat line, addend).
template <typename T, typename Sum>
void SumTile(const Step& step, Warp& warp, Sum sum) {
  const auto registers = static_cast<uint32_t>(step.immediate);
  const FactorLines<T> tall = ReadFactor<T>(step, warp, 0);
  const FactorLines<T> flat = ReadFactor<T>(step, warp, registers);
  const uint32_t depth = registers * 16 / sizeof(T);
  const bool is_packed = step.sources == 2 * registers + 1;
  const Row& first = warp.Read(step.source(2 * registers));
  const Row& last = warp.Read(step.source(step.sources - 1));
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const auto element = [&](uint32_t index, uint64_t addend) -> uint32_t {
      return sum({tall[lane / kRunsInLine].data(), depth},
                 {flat[lane % kRunsInLine * 2 + index].data(), depth},
                 static_cast<uint32_t>(addend));
    };
    const uint32_t left = element(0, first[lane]);
    const uint32_t right = element(1, is_packed ? last[lane] >> 16 : last[lane]);
    warp.Write(step.result(0))[lane] = step.results == 1 ? left | right << 16 : left;
    if (step.results == 2) warp.Write(step.result(1))[lane] = right;
  }
}

// Halves on one side only are summed as floats.
template <bool kHalfAddend, bool kHalfResult>
void RunHalfProduct(const Step& step, Warp& warp, LaneMask /*lanes*/) {
  using arithmetic::Encode, arithmetic::kF16, arithmetic::kF32, arithmetic::ValueOf;
  using Line = absl::Span<const uint16_t>;
  SumTile<uint16_t>(step, warp, [](Line tall, Line flat, uint32_t addend) -> uint32_t {
    if (kHalfAddend && kHalfResult) return TensorCoreHalfSum(tall, flat, addend);
    if (kHalfAddend) addend = Encode(ValueOf(addend & 0xffff, kF16), kF32);
    const uint32_t sum = TensorCoreFloatSum(tall, flat, addend);
    return kHalfResult ? Encode(ValueOf(sum, kF32), kF16) : sum;
  });
}

void RunByteProduct(const Step& step, Warp& warp, LaneMask /*lanes*/) {
  using Line = absl::Span<const uint8_t>;
  SumTile<uint8_t>(step, warp, [mode = step.mode](Line tall, Line flat, uint32_t addend) {
    uint64_t sum = Extended(addend, 4, /*is_signed=*/true);
    for (size_t i = 0; i < tall.size(); ++i) {
      sum += Extended(tall[i], 1, (mode & kSignedTall) != 0) *
             Extended(flat[i], 1, (mode & kSignedFlat) != 0);
    }
    if ((mode & kSaturatedSum) == 0) return static_cast<uint32_t>(sum);
    return static_cast<uint32_t>(
        std::clamp<int64_t>(static_cast<int64_t>(sum), INT32_MIN, INT32_MAX));
  });
}

struct Product {
  ProductShape shape;
  std::vector<Type> types;        // Of D, A, B and C.
  uint32_t factor_registers = 0;  // If it is not as many as the factors fill.
  bool saturates = false;
};

// In order, since they repeat.
std::vector<Type> TakeTypes(Decoder& decoder) {
  std::vector<Type> types;
  for (const absl::string_view modifier : decoder.instruction().modifiers) {
    if (TypeNamed(modifier) == Type::kNone) continue;
    types.push_back(TypeNamed(modifier));
    decoder.Take(modifier);
  }
  return types;
}

// Null for types that do not run here.
Handler ProductHandler(const Product& product) {
  if (product.types.size() != 4 || product.shape.k == 0) return nullptr;
  const auto both_are = [&](size_t first, size_t second, Type one, Type other) {
    return (product.types[first] == one || product.types[first] == other) &&
           (product.types[second] == one || product.types[second] == other);
  };
  if (both_are(1, 2, Type::kS8, Type::kU8) && both_are(0, 3, Type::kS32, Type::kS32)) {
    return product.shape.k >= 16 ? RunByteProduct : nullptr;
  }
  if (!both_are(1, 2, Type::kF16, Type::kF16) || !both_are(0, 3, Type::kF16, Type::kF32) ||
      product.saturates || product.shape.k > kTensorCoreProducts ||
      product.shape.m + product.shape.n == 2 * kTileLines) {
    return nullptr;
  }
  if (product.types[3] == Type::kF16) {
    return product.types[0] == Type::kF16 ? RunHalfProduct<true, true>
                                          : RunHalfProduct<true, false>;
  }
  return product.types[0] == Type::kF16 ? RunHalfProduct<false, true>
                                        : RunHalfProduct<false, false>;
}

struct HeldMatrix {
  void AppendTile(uint32_t across, uint32_t along, Slots& to) const {
    const absl::Span<const Slot> tile = fragment.Tile(slots, across, along);
    to.insert(to.end(), tile.begin(), tile.end());
  }
  void AppendLines(uint32_t across, Slots& to) const {
    for (uint32_t along = 0; along < fragment.tiles_along(); ++along) AppendTile(across, along, to);
  }

  Fragment fragment;
  Slots slots;
  bool is_signed = false;
};

HeldMatrix OperandOfProduct(Decoder& decoder, const Product& product, size_t index) {
  using Role = ProductShape::Role;
  const Role role = index == 1 ? Role::kA : index == 2 ? Role::kB : Role::kAccumulator;
  const Type type = product.types[index];
  const Fragment fragment = product.shape.FragmentOf(role, BytesOf(type));
  const uint32_t count = role != Role::kAccumulator && product.factor_registers != 0
                             ? product.factor_registers
                             : fragment.registers();
  const Type held = BytesOf(type) == 4 ? type : Type::kB32;
  const Operand& operand = decoder.operand(index);
  return {
      fragment,
      index == 0 ? decoder.Results(operand, held, count) : decoder.Sources(operand, held, count),
      IsSigned(type)};
}

void EmitProduct(Decoder& decoder, const Product& product) {
  const Handler run = ProductHandler(product);
  if (run == nullptr) return decoder.Unsupported();
  EmitWholeWarpMeeting(decoder);
  decoder.ExpectOperands(4);
  const bool is_transposed = product.shape.is_transposed();
  const HeldMatrix result = OperandOfProduct(decoder, product, 0);
  const HeldMatrix tall = OperandOfProduct(decoder, product, is_transposed ? 2 : 1);
  const HeldMatrix flat = OperandOfProduct(decoder, product, is_transposed ? 1 : 2);
  const HeldMatrix addend = OperandOfProduct(decoder, product, 3);
  // A later tile may read a register that an earlier one is to write.
  Slots sums(result.slots.size());
  for (Slot& slot : sums) slot = decoder.Temporary();
  for (uint32_t across = 0; across < result.fragment.tiles_across(); ++across) {
    for (uint32_t along = 0; along < result.fragment.tiles_along(); ++along) {
      Slots sources;
      tall.AppendLines(across, sources);
      flat.AppendLines(along, sources);
      addend.AppendTile(across, along, sources);
      Step& step =
          decoder.Emit({run, Role::kProduct}, result.fragment.Tile(sums, across, along), sources);
      step.immediate = tall.fragment.tiles_along();
      step.mode = (tall.is_signed ? kSignedTall : 0) | (flat.is_signed ? kSignedFlat : 0) |
                  (product.saturates ? kSaturatedSum : 0);
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) EmitCopy(decoder, result.slots[i], sums[i]);
}

}  // namespace

void DecodeProduct(Decoder& decoder) {
  constexpr auto kShapes =
      std::to_array<ProductShape>({{16, 8, 8}, {16, 8, 16}, {16, 8, 32}, {8, 8, 16}});
  const std::optional<uint32_t> shape =
      decoder.TakeOneOf({"m16n8k8", "m16n8k16", "m16n8k32", "m8n8k16"});
  const auto& modifiers = decoder.instruction().modifiers;
  const bool is_row_first =
      std::ranges::find(modifiers, "row") < std::ranges::find(modifiers, "col");
  if (!shape || !is_row_first || !decoder.Take("row") || !decoder.Take("col")) {
    return decoder.Unsupported();
  }
  EmitProduct(decoder, {.shape = kShapes[*shape],
                        .types = TakeTypes(decoder),
                        .saturates = decoder.Take("satfinite")});
}

void DecodeWmmaProduct(Decoder& decoder) {
  // A fragment is the same in registers, however it lay in memory.
  decoder.Take("row");
  decoder.Take("col");
  Product product = {.shape = TakeWmmaShape(decoder),
                     .types = TakeTypes(decoder),
                     .saturates = decoder.Take("satfinite")};
  if (product.types.size() == 2) product.types.insert(product.types.begin() + 1, 2, Type::kF16);
  if (product.types.size() == 4 && product.types[1] == Type::kF16) {
    product.factor_registers = kWmmaHalfRegisters;
  }
  EmitProduct(decoder, product);
}

}  // namespace davit::native
