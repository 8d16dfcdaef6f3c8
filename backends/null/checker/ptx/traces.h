// Long runs of unwatched steps, kept so that any warp can repeat them. Given the same counters and
// addresses, a run takes the same branches and reaches the same words. So only its work on each
// lane's own values is done again.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "backends/null/checker/ptx/pointer_tags.h"
#include "backends/null/checker/terms.h"
#include "native/executor/code.h"

namespace davit::null::check {

struct Trace {
  static constexpr uint32_t kLeastSteps = 48;
  static constexpr uint32_t kMostSteps = 1 << 14;

  // The same in all the trace's lanes.
  struct UniformRow {
    native::Slot slot = 0;
    Tag tag = kUntagged;
    uint64_t value = 0;
  };
  struct Work {
    enum class Kind : uint8_t {
      kFill,     // Sets row `index` to `value`.
      kCompute,  // Runs step `index`.
      kAccess,   // Runs step `index` at local address `value`.
      kLoad,     // The same for a load of one element, but into row `target`.
    };

    Kind kind = Kind::kFill;
    uint32_t index = 0;
    uint64_t value = 0;
    native::Slot target = 0;
  };

  uint64_t Bytes() const {
    const auto room = [](const auto&... lists) {
      return ((lists.capacity() * sizeof(lists[0])) + ...);
    };
    return sizeof(Trace) +
           room(uniform_inputs, plain_inputs, plain_words, work, outputs, uniform_outputs, reached);
  }

  // What must hold at its start. None of these rows may be uninitialised.
  LaneMask lanes = 0;
  uint64_t shapes = 0;  // As in Extents.
  std::vector<UniformRow> uniform_inputs;
  std::vector<native::Slot> plain_inputs;                  // With any values, but no pointers.
  std::vector<std::pair<uint64_t, uint64_t>> plain_words;  // As in PlainWords.

  // What it does.
  std::vector<Work> work;
  std::vector<native::Slot> outputs;
  std::vector<UniformRow> uniform_outputs;        // The other outputs are plain.
  std::vector<std::pair<uint32_t, Tag>> reached;  // The last variable of each step that has one.
  uint32_t steps = 0;                             // Without those that their guards skip.
  uint32_t iterations = 0;                        // Jumps backward.
  uint32_t furthest_step = 0;
  uint32_t next_step = 0;
};

// One launch's traces, by their first step.
class Traces {
 public:
  struct Start {
    std::vector<Trace> traces;  // Oldest first.
    // A recording takes one and a replay gives one, so code that never repeats is soon left alone.
    uint32_t credit = kMostAtAStep;
  };

  explicit Traces(size_t steps) : starts_(steps) {}

  // Null until a long run has started there.
  Start* At(uint32_t step) { return starts_[step].get(); }
  void NoteLongRun(uint32_t step) {
    if (starts_[step] == nullptr) starts_[step] = std::make_unique<Start>();
  }

  bool MayRecord(const Start& start) const { return start.credit != 0 && steps_ < kMostSteps; }
  static void NoteReplay(Start& start) { start.credit = std::min(start.credit + 1, kMostAtAStep); }
  void Add(Start& start, Trace trace) {
    --start.credit;
    if (trace.steps < Trace::kLeastSteps) return;
    if (start.traces.size() == kMostAtAStep) {
      steps_ -= start.traces.front().steps;
      bytes_ -= start.traces.front().Bytes();
      start.traces.erase(start.traces.begin());
    }
    steps_ += trace.steps;
    bytes_ += trace.Bytes();
    peak_bytes_ = std::max(peak_bytes_, bytes_);
    start.traces.push_back(std::move(trace));
  }

  uint64_t peak_bytes() const { return peak_bytes_; }

 private:
  static constexpr uint32_t kMostAtAStep = 16;
  static constexpr uint64_t kMostSteps = 1 << 18;

  std::vector<std::unique_ptr<Start>> starts_;
  // Of all the traces.
  uint64_t steps_ = 0;
  uint64_t bytes_ = 0;
  uint64_t peak_bytes_ = 0;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_TRACES_H_
