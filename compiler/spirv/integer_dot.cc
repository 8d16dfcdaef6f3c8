// Integer dot products, of vectors or of four bytes packed in a word.

#include <algorithm>
#include <array>
#include <cstddef>

#include "compiler/spirv/operations.h"

namespace davit::spirv {
namespace {

struct DotForm {
  spv::Op op;
  ir::Op of_bytes;
  bool accumulates;

  bool left_is_signed() const { return of_bytes != ir::Op::kUDot4; }
  bool right_is_signed() const { return of_bytes == ir::Op::kSDot4; }
};

constexpr std::array kDotForms = std::to_array<DotForm>({
    {spv::Op::OpSDot, ir::Op::kSDot4, false},
    {spv::Op::OpUDot, ir::Op::kUDot4, false},
    {spv::Op::OpSUDot, ir::Op::kSUDot4, false},
    {spv::Op::OpSDotAccSat, ir::Op::kSDot4, true},
    {spv::Op::OpUDotAccSat, ir::Op::kUDot4, true},
    {spv::Op::OpSUDotAccSat, ir::Op::kSUDot4, true},
});

ir::Value SumOfProducts(ir::Builder& builder, const DotForm& form, ir::Type type,
                        const ir::Values& left, const ir::Values& right) {
  const bool is_packed = left.size() == 1;
  if (is_packed || (left.size() == 4 && builder.TypeOf(left[0]) == ir::Type::kI8)) {
    const ir::Value left_word = Reinterpret(builder, left, ir::Type::kI32).at(0);
    const ir::Value right_word = Reinterpret(builder, right, ir::Type::kI32).at(0);
    const ir::Value sum = builder.Emit(form.of_bytes, left_word, right_word, builder.Word(0));
    return builder.Resize(type, sum, form.left_is_signed());
  }
  ir::Value sum = builder.Constant(type, 0);
  for (size_t i = 0; i < left.size(); ++i) {
    const ir::Value first = builder.Resize(type, left[i], form.left_is_signed());
    const ir::Value second = builder.Resize(type, right.at(i), form.right_is_signed());
    sum = builder.Emit(ir::Op::kAdd, sum, builder.Emit(ir::Op::kMul, first, second));
  }
  return sum;
}

// `right` is first brought within the room that `left` leaves.
ir::Value AddSaturating(ir::Builder& builder, ir::Value left, ir::Value right, bool is_signed) {
  const ir::Type type = builder.TypeOf(left);
  if (!is_signed) {
    return builder.Emit(ir::Op::kAdd, left, builder.Emit(ir::Op::kUMin, right, builder.Not(left)));
  }
  const auto room = [&](uint64_t limit, ir::Op towards_it) {
    const ir::Value used = builder.Emit(towards_it, left, builder.Constant(type, 0));
    return builder.Emit(ir::Op::kSub, builder.Constant(type, limit), used);
  };
  right = builder.Emit(ir::Op::kSMin, right, room(ir::SignBit(type) - 1, ir::Op::kSMax));
  right = builder.Emit(ir::Op::kSMax, right, room(ir::SignBit(type), ir::Op::kSMin));
  return builder.Emit(ir::Op::kAdd, left, right);
}

}  // namespace

bool TranslateIntegerDot(Context& context, const Instruction& instruction) {
  const auto* form = std::ranges::find(kDotForms, instruction.op(), &DotForm::op);
  if (form == kDotForms.end()) return false;
  ir::Builder& builder = context.builder();
  ir::Value sum = SumOfProducts(builder, *form, context.Type(instruction.type()).scalar,
                                context.Scalars(instruction[3]), context.Scalars(instruction[4]));
  if (form->accumulates) {
    sum = AddSaturating(builder, context.Scalar(instruction[5]), sum, form->left_is_signed());
  }
  context.Define(instruction, ir::Values{sum});
  return true;
}

}  // namespace davit::spirv
