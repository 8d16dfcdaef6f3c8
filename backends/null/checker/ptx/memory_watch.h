// Turns each kind of step that reaches memory into the checker's reads, writes and updates.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_PTX_MEMORY_WATCH_H_
#define DAVIT_BACKENDS_NULL_CHECKER_PTX_MEMORY_WATCH_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "backends/null/checker/ptx/byte_accesses.h"
#include "backends/null/checker/ptx/watched_step.h"
#include "backends/null/checker/terms.h"
#include "native/executor/addressing.h"
#include "native/executor/code.h"

namespace davit::null::check {

class MemoryWatch {
 public:
  // For one access of the running step: Begin, Add each lane that is in bounds, and Tell.
  void Begin();
  void Add(const WatchedStep& at, uint32_t lane, const native::Resolved& resolved);
  void AddAll(const WatchedStep& at, LaneMask lanes, const native::Spread& spread);
  void Tell(const WatchedStep& at, const native::Access& access, LaneMask lanes);

  // Just after such a step has run, since only a test that succeeds acquires.
  void FinishTest(const WatchedStep& at);

 private:
  void TellOfReserved(const WatchedStep& at, const native::Access& access) const;
  LaneMask PartlyWritten(const WatchedStep& at, const Reached& reached);
  void Read(const WatchedStep& at, uint32_t bytes);
  void Write(const WatchedStep& at, uint32_t element) const;
  void RememberRead(const WatchedStep& at) const;
  void Load(const WatchedStep& at, LaneMask lanes);
  void Store(const WatchedStep& at, LaneMask lanes);
  void Update(const WatchedStep& at, LaneMask lanes);
  void LoadTiles(const WatchedStep& at);
  void StoreTiles(const WatchedStep& at);
  void MoveFragment(const WatchedStep& at, uint32_t lane);
  void Copy(const WatchedStep& at, const native::Access& access, uint32_t lane);
  void Print(const WatchedStep& at, uint32_t bytes, uint32_t lane);

  // Constants and the kernel's parameters are left out, as nothing can be wrong with them.
  std::array<Reached, 3> by_space_ = {{{Space::kBuffer}, {Space::kWorkgroup}, {Space::kPrivate}}};
  Reached reserved_ = {Space::kWorkgroup};
  const std::byte* host_ = nullptr;  // Of the last lane added.
  MovedBytes moved_;
  uint32_t fragment_offset_ = 0;  // Of the next element in its register.

  // What a copy has read, until it writes.
  struct CopySource {
    Reached reached;
    const std::byte* host = nullptr;
    uint32_t bytes = 0;
  };
  CopySource source_;
};

// For a step that waits for copies. They write once more, so that other threads must be ordered
// after the wait.
void AwaitCopies(const WatchedStep& at, LaneMask lanes);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_PTX_MEMORY_WATCH_H_
