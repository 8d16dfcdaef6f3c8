// Where the variables of one launch lie, and which element an address is.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_EXTENTS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_EXTENTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/checker.h"
#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/ptx/variables.h"
#include "backends/null/checker/terms.h"
#include "native/executor/executor.h"
#include "native/ptx/module.h"

namespace davit::null::check {

// Addresses are generic.
struct Extent {
  bool Holds(uint64_t address, uint64_t length) const {
    return address - start <= bytes && length <= bytes - (address - start);
  }
  bool operator==(const Extent&) const = default;

  uint64_t start = 0;
  uint64_t bytes = 0;
  Space space = Space::kBuffer;
  uint32_t variable = native::kNoIndex;  // A block from malloc has none.
  Tag whole = kUntagged;                 // For a row of an array, that array.
};

class Extents {
 public:
  Extents(const PtxVariables& variables, const native::GridLaunch& launch,
          std::span<const std::span<std::byte>> buffers);

  const Extent& operator[](Tag tag) const { return extents_[tag]; }

  // `frame` is the local address of its function's, if it has one.
  Tag OfVariable(uint32_t variable, uint64_t frame);
  Tag OfAllocation(uint64_t address, uint64_t bytes);
  // Gives `array` itself unless it is a whole variable, of which that can be a row.
  Tag OfRow(Tag array, uint64_t start, uint64_t bytes);
  // Among the variables that last as long as the kernel. kUntagged if all are far off.
  Tag Nearest(uint64_t address) const;

  // The code has stepped through it by `bytes`, which is all that tells the size of the elements
  // of a shared array that is declared in a function.
  void NoteStride(Tag tag, uint32_t bytes);
  // It has been subscripted twice, by `row_bytes` and then by `bytes`.
  void NoteRow(Tag tag, uint32_t bytes, uint32_t row_bytes);
  // Changes whenever those two learn anything.
  uint64_t shapes() const { return shapes_; }
  // Zero if it is not known.
  uint64_t ElementBytes(Tag tag) const;
  // The first element that an access reaches; or the first outside, if it runs over the end.
  // `scalar_bytes` stands in for the size of an element if that is not known.
  Element Describe(Tag tag, uint64_t address, uint64_t bytes, uint64_t scalar_bytes) const;

 private:
  static constexpr Tag kFirstVariable = kMixed + 1;

  Tag Intern(const Extent& extent);

  const std::vector<PtxVariable>& variables_;
  // Each variable has one from the start, and a function's has one more for each other frame.
  std::vector<Extent> extents_;
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, uint32_t, Tag>, Tag> interned_;
  std::array<Tag, 256> recent_ = {};  // Of those, by where they start.
  std::vector<uint32_t> strides_;     // The least, by variable.
  std::vector<uint32_t> row_bytes_;   // By variable. Zero if it has shown no rows.
  uint64_t shapes_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_EXTENTS_H_
