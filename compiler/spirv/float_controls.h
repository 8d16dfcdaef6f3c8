// How an entry point wants its floats rounded, flushed and fused, for each width on its own.

#ifndef DAVIT_COMPILER_SPIRV_FLOAT_CONTROLS_H_
#define DAVIT_COMPILER_SPIRV_FLOAT_CONTROLS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "compiler/ir/op.h"
#include "compiler/ir/rounding.h"
#include "compiler/ir/type.h"
#include "compiler/spirv/binary.h"

namespace davit::spirv {

// Older SPIRV-Headers have no name for it.
inline constexpr auto kFastMathDefault = static_cast<spv::ExecutionMode>(6028);

class FloatControls {
 public:
  FloatControls() = default;
  // Takes the modes whose operands are literals. OpSpecConstantOp obeys them, so this comes first.
  FloatControls(const Binary& binary, Id function);

  static bool Takes(spv::ExecutionMode mode);
  // The mode FPFastMathDefault, whose flags are a constant.
  void SetFastMathDefault(ir::Type type, uint32_t flags);

  // The form of a nearest operation that gives a result of `type`.
  ir::Op Rounded(ir::Op op, ir::Type type) const { return ir::WithRounding(op, Of(type).rounding); }
  bool Flushes(ir::Type type) const { return Of(type).flushes; }
  // Whether UnpackHalf2x16 takes a subnormal half as zero.
  bool FlushesPackedHalves() const;

  // For the instruction that defines `result`.
  bool MayFuse(const Binary& binary, Id result, ir::Type type) const;
  // Whether `function` and all that it calls leave room for the pipeline option `fast_math`.
  bool AllowFastMath(const Binary& binary, Id function) const;
  // Whether a mode differs from what a backend does when it is told nothing.
  bool NeedCapability() const;

 private:
  struct Width {
    ir::Rounding rounding = ir::Rounding::kNearest;
    bool flushes = false;
    bool preserves = false;
    uint32_t fast_math_flags = 0;
  };

  void Take(spv::ExecutionMode mode, uint32_t bits);
  const Width& Of(ir::Type type) const { return widths_[static_cast<size_t>(type)]; }
  // Unset where nothing in the program says.
  std::optional<uint32_t> DefaultFlags(ir::Type type) const;

  std::array<Width, ir::kTypeCount> widths_;  // By type.
  bool has_fast_math_defaults_ = false;
  bool wants_exact_results_ = false;
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_FLOAT_CONTROLS_H_
