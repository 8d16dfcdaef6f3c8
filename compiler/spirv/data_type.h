// SPIR-V's types after specialisation, and where their scalars lie in memory.

#ifndef DAVIT_COMPILER_SPIRV_DATA_TYPE_H_
#define DAVIT_COMPILER_SPIRV_DATA_TYPE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "compiler/ir/type.h"
#include "compiler/spirv/binary.h"
#include "compiler/spirv/tiling.h"

namespace davit::spirv {

struct DataType {
  enum class Kind : uint8_t {
    kOpaque,  // Void, images and all else that has no scalars.
    kScalar,
    kVector,
    kMatrix,
    kArray,
    kRuntimeArray,
    kStruct,
    kPointer,
    kCooperativeMatrix,  // Its elements, as a composite, are the scalars that tiling.h gives a
                         // lane.
  };

  struct Member {
    const DataType* type = nullptr;
    uint64_t first_scalar = 0;
    uint64_t packed_offset = 0;
    // From the decorations.
    uint64_t offset = 0;
    uint32_t matrix_stride = 0;
    bool row_major = false;
    bool coherent = false;
  };

  bool is(Kind other) const { return kind == other; }
  bool is_packed_matrix() const { return is(Kind::kCooperativeMatrix) && tiling.is_packed(); }
  bool is_address() const {
    return is(Kind::kPointer) && storage == spv::StorageClass::PhysicalStorageBuffer;
  }

  Id id = 0;
  Kind kind = Kind::kOpaque;
  // Of a scalar, vector or matrix.
  ir::Type scalar = ir::Type::kBool;
  bool is_signed = false;
  // A vector's component, a matrix's column, an array's element or what a pointer points to.
  const DataType* element = nullptr;
  uint64_t length = 1;  // Elements or members.
  uint32_t array_stride = 0;
  std::vector<Member> members;
  spv::StorageClass storage = spv::StorageClass::Function;
  // Of a cooperative matrix.
  const DataType* component = nullptr;
  Tiling tiling;

  // A value of this type is its scalars in order, a matrix column by column. Sizes saturate.
  uint64_t scalars = 0;
  uint32_t depth = 0;
  bool holds_pointer = false;                  // pointers.h gives the scalars of one.
  bool holds_coherent = false;                 // In a member, at any depth.
  std::optional<uint32_t> common_scalar_type;  // DavitScalarType; unset if it has no scalars.
  // Memory that the host never sees is packed by Davit, whatever the decorations say.
  uint64_t packed_bytes = 0;
  uint64_t packed_alignment = 1;
  uint32_t narrowest_bytes = 8;  // Of its scalars.
  uint64_t decorated_bytes = 0;  // Of a struct: where its last scalar ends.
};

// Works out the second group of fields from the first, and a struct's from its members'.
void CompleteType(DataType& type);

// The DavitScalarType that stands for both; mixed if they differ.
std::optional<uint32_t> CommonScalarType(std::optional<uint32_t> left,
                                         std::optional<uint32_t> right);

// A type as it lies at some place in memory. A matrix's layout belongs to the member that holds it.
struct View {
  // Of a vector, matrix or array.
  View Element() const;
  uint64_t ElementStride() const;
  // Of a struct.
  View Member(uint64_t index) const;
  uint64_t MemberOffset(uint64_t index) const;

  // The size of the widest scalar, of which every layout makes the type's place a multiple.
  uint64_t WidestScalarBytes() const;
  // Where the last scalar ends. A runtime array counts as empty.
  uint64_t Extent() const;
  // Calls `visit(view of the scalar, offset)` in the order of the type's scalars.
  void ForEachScalar(uint64_t offset, absl::FunctionRef<void(const View&, uint64_t)> visit) const;

  const DataType* type = nullptr;
  bool decorated = false;
  bool coherent = false;
  bool row_major = false;
  uint32_t matrix_stride = 0;
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_DATA_TYPE_H_
