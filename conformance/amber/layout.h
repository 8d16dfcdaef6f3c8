// Where the scalars of one element of a buffer lie.

#ifndef DAVIT_CONFORMANCE_AMBER_LAYOUT_H_
#define DAVIT_CONFORMANCE_AMBER_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/amber/scalar.h"

namespace davit::amber {

enum class Rules : uint8_t { kStd430, kStd140 };

struct Field {
  Scalar type;
  uint64_t offset = 0;

  bool operator==(const Field&) const = default;
};

struct Layout {
  std::vector<Field> fields;  // Never empty, once built.
  uint64_t size = 0;          // What it takes as a member of a struct.
  uint64_t stride = 0;        // From one element to the next.
  uint64_t alignment = 1;
  std::string channels = "RGBA";  // The colour that each field stands for.
  bool normalized = false;        // As colours, its integers run from 0 to 1.

  // The scalar with this number, counting on through the elements after the first.
  Field operator[](uint64_t index) const {
    const Field& field = fields[index % fields.size()];
    return {field.type, (index / fields.size() * stride) + field.offset};
  }
  uint64_t ScalarsIn(uint64_t bytes) const { return bytes / stride * fields.size(); }
};

std::optional<Scalar> ScalarNamed(std::string_view name);

// For "float", "vec3<int16>", "mat2x4<double>", any of those followed by "[]", or a format such as
// "R8G8B8A8_UNORM". A `matrix_stride` of zero takes the usual one.
std::optional<Layout> LayoutNamed(std::string_view name, Rules rules, uint64_t matrix_stride = 0);

// Adds a member at `offset`, or else where its alignment puts it. False if it would overlap.
bool AddMember(Layout& whole, const Layout& member, std::optional<uint64_t> offset);
// Sets the size of a struct after its last member. False if the members do not fit in `stride`.
bool FinishStruct(Layout& whole, Rules rules, std::optional<uint64_t> stride);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_LAYOUT_H_
