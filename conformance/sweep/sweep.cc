#include "conformance/sweep/sweep.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "conformance/sweep/operation.h"
#include "davit/davit.hpp"

namespace davit::sweep {
namespace {

// The first few of a type's special values are those that a compiler has identities for.
constexpr size_t kIdentityValues = 7;

std::vector<uint64_t> SpecialIntegers(Type type) {
  const uint64_t lowest = uint64_t{1} << (Width(type) - 1);
  const uint64_t half = uint64_t{1} << (Width(type) / 2);
  std::vector<uint64_t> values = {
      0, 1, UINT64_MAX, lowest, 8, 7, 0 - uint64_t{4}, 2, 3, 0 - uint64_t{7}, lowest - 1,
      lowest + 1, Width(type) - 1, Width(type), Width(type) + 1, half - 1, half, 0x5555555555555555,
      // Ties and near ties, when they become halves, floats and doubles.
      2049, 2051, 65519, 65520, 0x1000001, 0x1000003, 0x20000000000001, 0x4000004000000001};
  for (uint64_t& value : values) value &= AllBits(type);
  return values;
}

std::vector<uint64_t> SpecialFloats(Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  std::vector<uint64_t> values;
  for (const double value :
       {0.0, -0.0, 1.0, -1.0, 2.0, 3.0, kInfinity, -kInfinity, std::nan(""), 0.5, -0.5, -1.5, 2.5,
        127.5, -128.5, 255.5, 32768.0, 65519.99, 65520.0, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64,
        // The last is just past a tie between halves, which rounding to a float first would hide.
        0x1p-25, 0x1p-150, 0x1.002p0, 0x1.000001p0, 0x1.0020000001p0}) {
    values.push_back(Rounded(type, value));
  }
  // The least and the greatest subnormal, the least and the greatest normal, and 1's neighbours.
  const uint64_t infinity = Rounded(type, kInfinity);
  const uint64_t least_normal = infinity & (0 - infinity);
  const uint64_t one = Rounded(type, 1);
  values.insert(values.end(), {1, least_normal - 1, least_normal, infinity - 1, one - 1, one + 1});
  return values;
}

class OperandSource {
 public:
  explicit OperandSource(Type type)
      : specials(IsFloat(type) ? SpecialFloats(type) : SpecialIntegers(type)), type_(type) {}

  uint64_t Special() { return specials[random_() % specials.size()]; }

  // Any bits, or a moderate value: uniform bits alone are nearly always huge or tiny.
  uint64_t Any() {
    const uint64_t bits = random_();
    const uint64_t choice = random_();
    if (choice % 8 == 0) return Special();
    if (IsFloat(type_) && choice % 8 < 6) {
      const auto exponent = static_cast<int>((choice >> 8) % 14) - 67;
      return Rounded(type_, std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), exponent));
    }
    // A signalling NaN is no part of what is promised.
    if (IsFloat(type_) && std::isnan(type_.Decode(bits))) return Special();
    if (IsFloat(type_) || choice % 8 < 4) return bits & AllBits(type_);
    return (Signed(type_, bits) >> ((choice >> 8) % Width(type_))) & AllBits(type_);
  }

  // In some, c all but cancels a * b, which tells a fused multiply-add from two operations.
  Operands Row() {
    Operands row = {Any(), Any(), Any()};
    if (IsFloat(type_) && random_() % 4 == 0) {
      row[2] = Rounded(type_, -type_.Decode(row[0]) * type_.Decode(row[1]));
    }
    return row;
  }

  const std::vector<uint64_t> specials;

 private:
  Type type_;
  std::mt19937_64 random_{20240229};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

void ChooseComputed(Sweep& sweep, OperandSource& source) {
  sweep.variants = {{}};
  for (const uint64_t a : source.specials) {
    for (const uint64_t b : source.specials) sweep.inputs.push_back({a, b, source.Special()});
  }
  // Whole workgroups, for the sweeps that run on any backend.
  while (sweep.inputs.size() < 3008) sweep.inputs.push_back(source.Row());
}

// Operands, and so results, on both sides of the least normal number.
void AddTinyRows(Sweep& sweep, OperandSource& source) {
  const uint64_t sign = ~(AllBits(sweep.type) >> 1);
  const uint64_t tiny = sign | ((uint64_t{4} << FormatOf(sweep.type).digits) - 1);
  for (size_t i = 0; i < 500; ++i) {
    const Operands row = source.Row();
    sweep.inputs.push_back({row[0] & tiny, i % 2 == 0 ? row[1] & tiny : row[1], row[2] & tiny});
  }
}

// The first two show that each width has modes of its own.
void AddControlledSweeps(Type type, std::vector<SweepKey>& keys) {
  constexpr uint32_t kAll = 2 + 4 + 8;
  keys.push_back({Family::kControls, type, Mode::kComputed, {type.bytes, kAll - type.bytes}});
  keys.push_back({Family::kControls, type, Mode::kComputed, {kAll - type.bytes, type.bytes}});
  keys.push_back({Family::kControls, type, Mode::kFolded, {kAll, kAll}});
}

void ChooseFolded(Sweep& sweep, OperandSource& source) {
  sweep.inputs = {{}};
  for (size_t a = 0; a < kIdentityValues; ++a) {
    for (size_t b = 0; b < kIdentityValues; ++b) {
      sweep.variants.push_back({source.specials[a], source.specials[b], source.Special()});
    }
  }
  for (const uint64_t special : source.specials) {
    const Operands row = source.Row();
    sweep.variants.push_back({special, source.Special(), source.Any()});
    sweep.variants.push_back({row[0], row[1], row[2]});
  }
}

void ChooseOneConstant(Sweep& sweep, OperandSource& source) {
  for (size_t i = 0; i < kIdentityValues; ++i) {
    sweep.variants.push_back({source.specials[i], std::nullopt, std::nullopt});
    sweep.variants.push_back({std::nullopt, source.specials[i], std::nullopt});
    if (i < 2) sweep.variants.push_back({std::nullopt, std::nullopt, source.specials[i]});
  }
  for (const uint64_t value : source.specials) sweep.inputs.push_back({value, value, source.Any()});
  while (sweep.inputs.size() < 128) sweep.inputs.push_back(source.Row());
}

std::vector<Operation> OperationsOf(Family family, Type type, Controls controls) {
  if (family == Family::kControls) return ControlledOperations(type, controls);
  if (family == Family::kBitFields) return BitFieldOperations(type);
  if (family == Family::kConversions) return Conversions(type);
  if (family == Family::kFunctions) return FloatFunctions(type);
  return IsFloat(type) ? FloatOperations(type) : IntegerOperations(type);
}

}  // namespace

Sweep::Sweep(const SweepKey& key)
    : name(NameOf(key)),
      type(key.type),
      controls(key.controls),
      operations(OperationsOf(key.family, key.type, key.controls)) {
  static constexpr std::array kChoose = {ChooseComputed, ChooseFolded, ChooseOneConstant};
  OperandSource source(type);
  kChoose.at(static_cast<size_t>(key.mode))(*this, source);
  if (key.family == Family::kControls && key.mode == Mode::kComputed) AddTinyRows(*this, source);
}

const Operation& Sweep::OperationAt(size_t result) const {
  return operations[result % operations.size()];
}

Operands Sweep::OperandsAt(size_t result) const {
  const size_t copy = result / operations.size();
  Operands operands = inputs[copy / variants.size()];
  for (size_t i = 0; i < operands.size(); ++i) {
    operands.at(i) = variants[copy % variants.size()].at(i).value_or(operands.at(i));
  }
  return operands;
}

std::vector<uint64_t> Sweep::Run(const Device& device) const {
  // The last workgroup's spare invocations read and write past the end, which is defined.
  std::vector<uint64_t> results(size());
  dispatch_into(device.create_pipeline(Compile()),
                {.element_count = inputs.size() * variants.size()}, {inputs}, {results});
  return results;
}

std::vector<SweepKey> SweepsOf(Family family) {
  std::vector<SweepKey> keys;
  for (const Type type : kTypes) {
    if (family == Family::kBitFields) {
      if (!IsFloat(type) && type != kInt32) keys.push_back({family, type, Mode::kComputed});
      continue;
    }
    if (family >= Family::kFunctions && !IsFloat(type)) continue;
    if (family == Family::kControls) {
      AddControlledSweeps(type, keys);
      continue;
    }
    keys.push_back({family, type, Mode::kComputed});
    keys.push_back({family, type, Mode::kFolded});
    if (family == Family::kArithmetic) keys.push_back({family, type, Mode::kOneConstant});
  }
  return keys;
}

std::string NameOf(const SweepKey& key) {
  static constexpr std::array kModes = {"_computed", "_folded", "_one_constant"};
  return NameOf(key.type) + ((key.controls.toward_zero & key.type.bytes) != 0 ? "_rtz" : "") +
         ((key.controls.flush & key.type.bytes) != 0 ? "_ftz" : "") +
         kModes.at(static_cast<size_t>(key.mode));
}

}  // namespace davit::sweep
