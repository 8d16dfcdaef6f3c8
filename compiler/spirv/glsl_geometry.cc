// The functions of GLSL.std.450 on whole vectors and matrices.

#include <spirv/unified1/GLSL.std.450.h>

#include <array>
#include <utility>

#include "compiler/math/functions.h"
#include "compiler/spirv/float_operations.h"
#include "compiler/spirv/operations.h"

namespace davit::spirv {
namespace {

// Each step is a statement of its own wherever two emit: the order in which C++ evaluates arguments
// is the host compiler's choice, and the IR should not depend on that.
class Geometry {
 public:
  Geometry(Context& context, ir::Type type)
      : context_(context), builder_(context.builder()), type_(type) {}

  ir::Values Difference(ir::Values left, const ir::Values& right) {
    for (size_t i = 0; i < left.size(); ++i) left[i] = Minus(left[i], right.at(i));
    return left;
  }

  ir::Value Length(const ir::Values& x) {
    if (x.size() == 1) return builder_.Emit(ir::Op::kFAbs, x[0]);
    return builder_.Emit(ir::Op::kSqrt, Dot(context_, x, x));
  }

  ir::Values Normalize(const ir::Values& x) {
    if (x.size() == 1) return {builder_.Emit(ir::Op::kFDiv, x[0], Length(x))};
    // InverseSqrt is quicker, but is the one function whose bits differ between backends.
    if (context_.module().fast_math) {
      return Scaled(x, math::InverseSqrt(builder_, Dot(context_, x, x)));
    }
    return Scaled(x, builder_.Emit(ir::Op::kFDiv, Real(1), Length(x)));
  }

  ir::Values Cross(const ir::Values& x, const ir::Values& y) {
    ir::Values result;
    for (size_t i = 0; i < 3; ++i) {
      const size_t next = (i + 1) % 3;
      const size_t last = (i + 2) % 3;
      const ir::Value forward = Times(x.at(next), y.at(last));
      result.push_back(Minus(forward, Times(y.at(next), x.at(last))));
    }
    return result;
  }

  ir::Values FaceForward(ir::Values normal, const ir::Values& incident,
                         const ir::Values& reference) {
    const ir::Value faces =
        builder_.Emit(ir::Op::kFLt, Dot(context_, reference, incident), Real(0));
    for (ir::Value& n : normal) {
      n = builder_.Emit(ir::Op::kSelect, faces, n, builder_.Emit(ir::Op::kFNeg, n));
    }
    return normal;
  }

  ir::Values Reflect(const ir::Values& incident, const ir::Values& normal) {
    return Difference(incident, Scaled(normal, Times(Dot(context_, normal, incident), Real(2))));
  }

  ir::Values Refract(const ir::Values& incident, const ir::Values& normal, ir::Value ratio) {
    const ir::Value eta = builder_.Convert(ir::Op::kFToF, type_, ratio);
    const ir::Value cosine = Dot(context_, normal, incident);
    const ir::Value sine_squared = Minus(Real(1), Times(cosine, cosine));
    const ir::Value k = Minus(Real(1), Times(Times(eta, eta), sine_squared));
    const ir::Value root = builder_.Emit(ir::Op::kSqrt, k);
    const ir::Values along_normal = Scaled(normal, Plus(root, Times(eta, cosine)));
    ir::Values result = Difference(Scaled(incident, eta), along_normal);
    const ir::Value reflected = builder_.Emit(ir::Op::kFLt, k, Real(0));
    for (ir::Value& x : result) x = builder_.Emit(ir::Op::kSelect, reflected, Real(0), x);
    return result;
  }

  // By cofactors of the first column. Value numbering shares the minors.
  ir::Value Determinant(const ir::Values& matrix, size_t order) {
    if (order == 1) return matrix.at(0);
    ir::Value sum = Times(matrix.at(0), Minor(matrix, order, 0, 0));
    for (size_t row = 1; row < order; ++row) {
      const ir::Value term = Times(matrix.at(row), Minor(matrix, order, 0, row));
      sum = row % 2 == 0 ? Plus(sum, term) : Minus(sum, term);
    }
    return sum;
  }

  ir::Values Inverse(const ir::Values& matrix, size_t order) {
    ir::Values adjugate;
    for (size_t column = 0; column < order; ++column) {
      for (size_t row = 0; row < order; ++row) {
        const ir::Value minor =
            Minor(matrix, order, /*without_column=*/row, /*without_row=*/column);
        adjugate.push_back((column + row) % 2 == 0 ? minor : builder_.Emit(ir::Op::kFNeg, minor));
      }
    }
    return Scaled(adjugate, builder_.Emit(ir::Op::kFDiv, Real(1), Determinant(matrix, order)));
  }

 private:
  ir::Value Real(double number) { return builder_.Float(type_, number); }
  ir::Value Plus(ir::Value a, ir::Value b) { return context_.Fusible(ir::Op::kFAdd, a, b); }
  ir::Value Minus(ir::Value a, ir::Value b) { return context_.Fusible(ir::Op::kFSub, a, b); }
  ir::Value Times(ir::Value a, ir::Value b) { return context_.Fusible(ir::Op::kFMul, a, b); }

  ir::Values Scaled(ir::Values vector, ir::Value factor) {
    for (ir::Value& x : vector) x = Times(x, factor);
    return vector;
  }

  ir::Value Minor(const ir::Values& matrix, size_t order, size_t without_column,
                  size_t without_row) {
    ir::Values rest;
    for (size_t i = 0; i < matrix.size(); ++i) {
      if (i / order != without_column && i % order != without_row) rest.push_back(matrix[i]);
    }
    return Determinant(rest, order - 1);
  }

  Context& context_;
  ir::Builder& builder_;
  const ir::Type type_;
};

}  // namespace

bool TranslateGlslGeometry(Context& context, const Instruction& instruction) {
  Geometry geometry(context, context.Type(instruction.type()).scalar);
  std::array<ir::Values, 3> operands;
  const absl::Span<const Id> ids = instruction.From(kFirstExtendedOperand);
  for (size_t i = 0; i < operands.size() && i < ids.size(); ++i) {
    operands[i] = Flushed(context, context.Scalars(ids[i]));
  }
  const auto operand = [&](size_t index) -> const ir::Values& { return operands[index]; };
  const auto order = [&] { return context.Get(instruction[kFirstExtendedOperand]).type->length; };
  const auto define = [&](ir::Values scalars) {
    context.Define(instruction, Flushed(context, std::move(scalars)));
    return true;
  };
  switch (instruction[4]) {
    case GLSLstd450Length:
      return define({geometry.Length(operand(0))});
    case GLSLstd450Distance:
      return define({geometry.Length(geometry.Difference(operand(0), operand(1)))});
    case GLSLstd450Normalize:
      return define(geometry.Normalize(operand(0)));
    case GLSLstd450Cross:
      return define(geometry.Cross(operand(0), operand(1)));
    case GLSLstd450FaceForward:
      return define(geometry.FaceForward(operand(0), operand(1), operand(2)));
    case GLSLstd450Reflect:
      return define(geometry.Reflect(operand(0), operand(1)));
    case GLSLstd450Refract:
      return define(geometry.Refract(operand(0), operand(1), operand(2).at(0)));
    case GLSLstd450Determinant:
      return define({geometry.Determinant(operand(0), order())});
    case GLSLstd450MatrixInverse:
      return define(geometry.Inverse(operand(0), order()));
    default:
      return false;
  }
}

}  // namespace davit::spirv
