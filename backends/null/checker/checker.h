// Checks one launch. An executor tells it what the kernel does, from one thread.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_CHECKER_H_
#define DAVIT_BACKENDS_NULL_CHECKER_CHECKER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/races.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

class Session;  // One device's options, findings and record of written memory.
class Sources;  // The text of a kernel's files.

struct SiteName {
  std::string file;   // Empty for the kernel's own name.
  uint32_t line = 0;  // Zero if unknown.
  std::string instruction;
};

struct Element {
  Space space = Space::kBuffer;
  std::string variable;  // Empty if it has no name.
  std::optional<int64_t> index;
  std::optional<uint64_t> length;   // The variable's, in the same elements.
  bool is_length_declared = false;  // So a larger buffer would not help.
  std::string spelled;  // As the source writes it, if that may be more than `variable[index]`.
  std::optional<uint64_t> stray_address;  // Set if it comes from a pointer into no buffer.
  bool is_by_device_address = false;      // Set for a shader's access that is out of bounds.
  // Why an access is out of bounds, if its index is not to blame.
  enum class Lack : uint8_t { kNone, kNull, kFreed, kReturned } lack = Lack::kNone;
};

// Puts an executor's numbers into words. It is asked only for a finding's first occurrence, and for
// the lines of sites, since findings at the same lines are one.
class Namer {
 public:
  virtual ~Namer() = default;
  virtual SiteName NameOf(SiteId site) const = 0;
  // What `site` reached at a position, as in Accesses.
  virtual Element ElementAt(SiteId site, Space space, uint64_t position) const = 0;
};

struct LaunchFacts {
  absl::string_view kernel;
  absl::string_view entry_point{};  // Empty if the kernel's name says enough.
  std::array<uint64_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  const Sources* sources = nullptr;
};

// How an uninitialised value takes effect.
enum class Use : uint8_t { kStored, kBranch, kAddress, kAtomic, kPrinted };

// Who cannot run until an invocation leaves its loop, in which it may be waiting for them.
struct HeldBack {
  bool own_workgroup = false;
  bool later_workgroups = false;
};

class Checker {
 public:
  class Group;  // Its state for one workgroup. Any number may be under way at once.

  // All three outlive it.
  Checker(Session& session, const LaunchFacts& launch, const Namer& namer);
  ~Checker();

  // The result lasts until End. Its workgroup and private memory are uninitialised.
  Group& Start(uint64_t workgroup);
  void End(Group& group);

  // Gives the lanes that read uninitialised bytes, and sets `origins` for those alone. That is no
  // fault until the value is used, so structs may be copied and spare elements read.
  LaneMask Read(Group& group, const Accesses& accesses, Origin* origins);
  // `origins` is by lane, or null if all values are defined. Workgroup and private memory keep
  // them; storing an uninitialised value in a buffer is a use.
  void Write(Group& group, const Accesses& accesses, const Origin* origins);
  // Updating uninitialised memory is a use, except by an exchange, whose result then has an origin.
  LaneMask Update(Group& group, const Accesses& accesses, bool exchanges, Origin* origins);
  // An atomic `and` or `or` with the `values` of `accesses`. A byte of those that is `settling`
  // writes its place, and the complement leaves it alone, so a word may be filled byte by byte.
  LaneMask UpdateBits(Group& group, const Accesses& accesses, std::byte settling, Origin* origins);
  // Makes private memory uninitialised again, for a new frame.
  void ForgetPrivate(Group& group, uint32_t local, uint64_t offset, uint64_t bytes);
  // Copies what is known of private bytes, without reading them. The ranges do not overlap.
  void CopyPrivate(Group& group, uint32_t local, uint64_t from, uint64_t to, uint64_t bytes);
  // Makes memory from `malloc` uninitialised, and forgets its accesses. The heap must lie in a
  // TrackedMemory, which carries what was written from one launch to the next.
  void ForgetBuffer(uint64_t address, uint64_t bytes);

  // As in RaceDetector.
  void Fence(Group& group, uint32_t subgroup, LaneMask lanes, Scope scope, Order order);
  void Barrier(Group& group, std::span<const LaneMask> arrived, std::span<const LaneMask> released,
               uint32_t barrier = 0);
  void Arrive(Group& group, uint32_t barrier, uint32_t subgroup, LaneMask lanes);
  void SubgroupBarrier(Group& group, uint32_t subgroup, LaneMask lanes);

  // What the site reads is only a guess for a compare-and-swap, so it races with no atomic. That
  // holds for its earlier reads too.
  void NoteGuess(SiteId site);

  // Counts work in instructions of one subgroup, and adds that of following their order. False once
  // the budget is spent: the executor then calls OutOfSteps, and ends the launch.
  bool Spend(uint64_t steps);
  uint64_t StepsLeft() const;

  // Faults that the executor sees itself. Each is cheap when it repeats, and `local` is as in
  // Invocation.
  void OutOfBounds(Group& group, SiteId site, uint32_t local, Action action,
                   const Element& element);
  void Report(Group& group, const Race& race);
  void UsesUninitialized(Group& group, SiteId site, uint32_t local, Origin origin, Use use);
  // The origin of a register that `site` reads before anything has written it. `name` may be empty.
  Origin UnwrittenValue(Group& group, SiteId site, uint32_t local, absl::string_view name);
  // Likewise, for a private element that the Namer is asked for, at `position`, if it is used.
  Origin UnwrittenElement(Group& group, SiteId site, uint32_t local, uint64_t position);
  // Likewise, for what a shuffle takes from a lane that has no part in it.
  Origin UngivenValue(Group& group, SiteId site, uint32_t local);
  // The read at which the value was first found uninitialised.
  static SiteId SiteOf(const Group& group, Origin origin);
  // `absent` is an invocation that did not come; it waits at `elsewhere`, if that is set.
  void DivergentBarrier(Group& group, SiteId site, uint32_t local, uint32_t absent,
                        std::optional<SiteId> elsewhere);
  // It runs an instruction for the lanes of `mask`, and is not one of them.
  void OutsideMask(Group& group, SiteId site, uint32_t local, LaneMask mask);
  // It waits at such an instruction for `absent`, which waits at `elsewhere`.
  void UnmetMask(Group& group, SiteId site, uint32_t local, uint32_t absent, SiteId elsewhere);
  void DivisionByZero(Group& group, SiteId site, uint32_t local);
  void OutOfSteps(Group& group, SiteId site, uint32_t local, HeldBack held_back = {});
  void Trap(Group& group, SiteId site, uint32_t local, absl::string_view what);

  // Gives its findings to the session. Fails, and describes them, if there are any.
  // `executor_bytes` is the most that the executor has recorded for the check's sake.
  absl::Status Finish(uint64_t executor_bytes = 0) &&;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_CHECKER_H_
