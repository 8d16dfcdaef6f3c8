// Which of a warp's rows have one value and one tag in all the lanes that run. A step whose sources
// do is run for its first lane alone, and the other lanes get the result only if a step needs it.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_UNIFORM_ROWS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_UNIFORM_ROWS_H_

#include <span>
#include <vector>

#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"
#include "native/executor/machine.h"

namespace davit::null::check {

constexpr bool IsRow(native::Slot slot) { return slot < native::kFirstConstantSlot; }

// No slot here is a constant's.
class UniformRows {
 public:
  // Both outlive it. `tags` are the warp's, by row.
  UniformRows(native::Warp& warp, std::span<TagRow> tags)
      : warp_(warp), tags_(tags), rows_(tags.size()) {}

  // If so, the first of `lanes` has the value and the tag. If not, each lane has its own.
  bool IsUniform(native::Slot slot, LaneMask lanes) {
    return rows_[slot].same == lanes || Compare(slot, lanes);
  }

  // Before a step reads the row lane by lane.
  void Widen(native::Slot slot) {
    if (rows_[slot].is_narrow) CopyToAll(slot);
  }

  // Before a step writes each of `lanes`.
  void Overwrite(native::Slot slot, LaneMask lanes) {
    RowState& row = rows_[slot];
    if ((row.same & ~lanes) != 0) Widen(slot);
    row.same = 0;
    row.is_narrow = false;
  }

  // Before a step writes the first of `lanes` for them all.
  void OverwriteFirst(native::Slot slot, LaneMask lanes) {
    if (rows_[slot].same != lanes) {
      Overwrite(slot, lanes);
      Remember(slot, lanes);
    }
    rows_[slot].is_narrow = true;
  }

  // Before a step that may read or write rows which it does not name.
  void WidenAndForgetAll();

 private:
  struct RowState {
    LaneMask same = 0;
    bool is_narrow = false;  // Only the first of `same` is up to date.
    bool is_listed = false;
  };

  bool Compare(native::Slot slot, LaneMask lanes);
  void CopyToAll(native::Slot slot);
  void Remember(native::Slot slot, LaneMask lanes);

  native::Warp& warp_;
  std::span<TagRow> tags_;
  std::vector<RowState> rows_;
  std::vector<native::Slot> listed_;  // Has every row with any lanes in `same`.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_UNIFORM_ROWS_H_
