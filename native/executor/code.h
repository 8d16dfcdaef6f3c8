// A kernel as the executor runs it: one list of steps, whose operands are rows of 32 lanes.

#ifndef DAVIT_NATIVE_EXECUTOR_CODE_H_
#define DAVIT_NATIVE_EXECUTOR_CODE_H_

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "native/arithmetic/arithmetic.h"
#include "native/executor/linked_program.h"
#include "native/executor/role.h"
#include "native/ptx/module.h"

namespace davit::native {

using LaneMask = uint32_t;
inline constexpr LaneMask kWholeWarp = UINT32_MAX;

// for (const uint32_t lane : EachLane(mask))
class EachLane {
 public:
  explicit EachLane(LaneMask lanes) : left_(lanes) {}
  EachLane begin() const { return *this; }
  static EachLane end() { return EachLane(0); }
  bool operator!=(EachLane other) const { return left_ != other.left_; }
  uint32_t operator*() const { return __builtin_ctz(left_); }
  void operator++() { left_ &= left_ - 1; }

 private:
  LaneMask left_;
};

// The same as a loop over EachLane, but the compiler can vectorise it for a whole warp.
template <typename Visit>
[[gnu::always_inline]] inline void ForLanes(LaneMask lanes, Visit visit) {
  if (lanes == kWholeWarp) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) visit(lane);
  } else {
    for (const uint32_t lane : EachLane(lanes)) visit(lane);
  }
}

constexpr LaneMask LaneBit(uint32_t lane) { return LaneMask{1} << lane; }
constexpr uint32_t FirstLane(LaneMask lanes) { return std::countr_zero(lanes); }

// One of a warp's rows; or, from kFirstConstantSlot, one of Code::constants. Until AllocateRows,
// each register of a function has a slot to itself.
using Slot = uint32_t;
inline constexpr Slot kSinkSlot = 0;    // Takes results that nothing wants.
inline constexpr Slot kFrameSlot = 1;   // The local address of the running function's frame.
inline constexpr Slot kDataSlot = 2;    // The global address of the program's data.
inline constexpr Slot kThreadSlot = 3;  // %tid.x, y and z.
inline constexpr Slot kFirstRegisterSlot = 6;
inline constexpr Slot kFirstConstantSlot = Slot{1} << 31;
inline constexpr Slot kZeroSlot = kFirstConstantSlot;

// Generic addresses. Each window has 4 GiB, where no host or device has memory. A constant's own
// address is its offset in the data, and its generic one is its global one.
inline constexpr uint64_t kSharedWindow = 0x7fff'ff10'0000'0000;
inline constexpr uint64_t kLocalWindow = 0x7fff'ff20'0000'0000;
inline constexpr uint64_t kWorkspaceAddress = 0x7fff'ff30'0000'0000;  // Of a cooperative launch.
inline constexpr uint64_t kWindowBytes = uint64_t{1} << 32;
// Parameters have local addresses: a function's are in its frame, and a kernel's are from here.
inline constexpr uint64_t kArgumentsAddress = uint64_t{1} << 30;
// Shared memory starts with this much for cooperative groups, as it does from sm_80.
inline constexpr uint64_t kReservedSharedBytes = 1024;
inline constexpr uint64_t kMaxSharedBytes = uint64_t{1} << 30;

struct Access {
  enum class Kind : uint8_t { kLoad, kStore, kAtomic };

  Space space = Space::kGeneric;
  Kind kind = Kind::kLoad;
  uint8_t alignment = 1;
  uint32_t bytes = 0;
};

struct Step;
struct Warp;
struct Exchange;

// `lanes` are those of the warp's running path that the guard lets through, and are never none.
using Handler = void (*)(const Step& step, Warp& warp, LaneMask lanes);

struct Step {
  static constexpr uint32_t kMaxSlots = 9;

  Slot result(uint32_t index = 0) const { return slots[index]; }
  Slot source(uint32_t index = 0) const { return slots[results + index]; }

  Handler run = nullptr;
  Slot guard = kSinkSlot;  // Which stands for none.
  bool guard_negated = false;
  uint8_t results = 0;
  uint8_t sources = 0;
  Role role = Role::kOther;
  std::array<Slot, kMaxSlots> slots = {};  // Results, then sources. An address is the first source.
  // The rest mean what the handler makes of them.
  uint32_t mode = 0;
  uint64_t immediate = 0;  // An address's offset, or a branch's target.
  Access access;
  union {
    void (*compute)(const Rows&) = nullptr;
    void (*exchange)(Exchange&);
    uint64_t (*special)(const Warp&, uint32_t mode);
    std::array<Combine, 2> combine;  // For global memory, and for shared.
  };
};

// Where a parameter or a result lies in its frame.
struct FramePlace {
  uint32_t offset = 0;
  uint32_t bytes = 0;
};

struct Passing {
  std::vector<FramePlace> parameters;
  std::vector<FramePlace> results;
};

// A decoded function. It has rows of its own, which a thread saves only if it enters it again.
struct Routine {
  absl::string_view name;
  uint32_t entry = 0;
  Slot first_row = 0;
  uint32_t rows = 0;
  std::vector<Slot> zeroed;  // The rows that it may read before it writes them.
  uint32_t frame_bytes = 0;
  uint32_t frame_alignment = 1;
  Passing passing;
};

struct Code {
  struct Source {
    const Instruction* instruction = nullptr;  // Null in a system call.
    uint32_t part = 0;
  };

  // "file:line".
  std::string Origin(uint32_t step) const;

  std::shared_ptr<const LinkedProgram> program;
  std::vector<Step> steps;
  std::vector<Source> sources;                         // Of each step.
  std::vector<Routine> routines;                       // The kernel is the first.
  absl::flat_hash_map<uint64_t, uint32_t> routine_at;  // By the function's address.
  std::vector<Passing> calls;
  std::deque<Instruction> inlined;  // Those of `sources` that stand for calls.
  std::vector<std::vector<uint32_t>> branch_tables;
  uint64_t branch_targets = 0;  // Of all its branches.
  std::vector<Row> constants;
  uint32_t rows = kFirstRegisterSlot;

  bool is_observed = false;  // Whether it has the steps that only an observer wants.
  uint32_t argument_bytes = 0;
  uint32_t max_threads = 0;
  uint64_t static_shared_bytes = 0;
  uint64_t dynamic_shared_address = 0;
  bool uses_reserved_shared = false;
  bool uses_stack = false;
  bool reads_environment = false;
};

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_CODE_H_
