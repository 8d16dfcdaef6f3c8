// Kernels that apply every operation of a table to many operands.

#ifndef DAVIT_CONFORMANCE_SWEEP_SWEEP_H_
#define DAVIT_CONFORMANCE_SWEEP_SWEEP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "conformance/sweep/operation.h"
#include "davit/davit.hpp"

namespace davit::sweep {

enum class Family : uint8_t { kArithmetic, kConversions, kFunctions, kControls, kBitFields };

// Where operands come from, which decides what part of a backend computes the result.
enum class Mode : uint8_t {
  kComputed,     // All from a buffer: the device.
  kFolded,       // All constants: the compiler's folder.
  kOneConstant,  // Some of each: its identities, and its forms for constant operands.
};

struct SweepKey {
  Family family;
  Type type;
  Mode mode;
  Controls controls = {};
};

// The operands that are constants in one copy of the table's code.
using Constants = std::array<std::optional<uint64_t>, 3>;

// An invocation for each input under each variant writes the zero-extended result of each
// operation.
struct Sweep {
  Sweep() = default;
  explicit Sweep(const SweepKey& key);

  size_t size() const { return inputs.size() * variants.size() * operations.size(); }
  const Operation& OperationAt(size_t result) const;
  Operands OperandsAt(size_t result) const;

  // Those of its operands and results.
  std::vector<Type> Types() const;
  Program Compile() const;
  std::vector<uint64_t> Run(const Device& device) const;

  std::string name;  // "int8_folded".
  Type type;
  Controls controls;
  std::vector<Operation> operations;
  std::vector<Constants> variants;
  std::vector<Operands> inputs;
};

// The sweeps of one family that the suite runs.
std::vector<SweepKey> SweepsOf(Family family);
std::string NameOf(const SweepKey& key);

}  // namespace davit::sweep

#endif  // DAVIT_CONFORMANCE_SWEEP_SWEEP_H_
