// Products of vectors and matrices.

#include "compiler/spirv/float_operations.h"
#include "compiler/spirv/operations.h"

namespace davit::spirv {
namespace {

// Matrices are stored column by column.
ir::Values Transposed(const ir::Values& matrix, size_t rows) {
  ir::Values result;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = row; i < matrix.size(); i += rows) result.push_back(matrix[i]);
  }
  return result;
}

// `inner` is the left operand's number of columns, and the right one's of rows. A vector is a row
// on the left and a column on the right; an outer product has `inner` 1.
ir::Values Product(Context& context, const ir::Values& left, const ir::Values& right,
                   size_t inner) {
  const ir::Values rows = Transposed(left, left.size() / inner);
  ir::Values result;
  for (size_t column = 0; column + inner <= right.size(); column += inner) {
    for (size_t row = 0; row + inner <= rows.size(); row += inner) {
      result.push_back(Dot(context, {rows.begin() + row, rows.begin() + row + inner},
                           {right.begin() + column, right.begin() + column + inner}));
    }
  }
  return result;
}

}  // namespace

ir::Value Dot(Context& context, const ir::Values& left, const ir::Values& right) {
  ir::Value sum = context.Fusible(ir::Op::kFMul, left.at(0), right.at(0));
  for (size_t i = 1; i < left.size(); ++i) {
    sum = context.Fusible(ir::Op::kFAdd, sum, context.Fusible(ir::Op::kFMul, left[i], right.at(i)));
  }
  return sum;
}

bool TranslateMatrix(Context& context, const Instruction& instruction) {
  switch (instruction.op()) {
    case spv::Op::OpTranspose:
      context.Define(instruction, Transposed(context.Scalars(instruction[3]),
                                             context.Type(instruction.type()).length));
      return true;
    case spv::Op::OpDot:
    case spv::Op::OpVectorTimesMatrix:
    case spv::Op::OpMatrixTimesVector:
    case spv::Op::OpMatrixTimesMatrix:
    case spv::Op::OpOuterProduct: {
      const Item& left = context.Get(instruction[3]);
      const size_t inner = instruction.op() == spv::Op::OpOuterProduct ? 1 : left.type->length;
      const ir::Values first = Flushed(context, left.scalars);
      const ir::Values second = Flushed(context, context.Scalars(instruction[4]));
      context.Define(instruction, Flushed(context, Product(context, first, second, inner)));
      return true;
    }
    default:
      return false;
  }
}

}  // namespace davit::spirv
