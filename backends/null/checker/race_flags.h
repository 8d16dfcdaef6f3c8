// Order that passes from one invocation to another through memory.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_RACE_FLAGS_H_
#define DAVIT_BACKENDS_NULL_CHECKER_RACE_FLAGS_H_

#include <array>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "backends/null/checker/race_clock.h"
#include "backends/null/checker/race_order.h"
#include "backends/null/checker/terms.h"

namespace davit::null::check {

// One lane's atomic or volatile access.
struct FlagAccess {
  Space space = Space::kBuffer;
  Action action = Action::kRead;
  Scope scope = Scope::kDevice;
  Order order = Order::kRelaxed;
  uint64_t position = 0;
  uint32_t bytes = 0;
  uint32_t subgroup = 0;
  uint32_t lane = 0;
};

// A flag is a word that an invocation has released. Read-modify-writes add to what it holds, and
// another invocation's store starts it afresh.
struct Flag {
  Clock device;  // What was released to the whole device.
  Time restarted = 0;
  Time written = 0;
  Time released_since = 0;  // `device` holds the flag's own writes from then on.
  ClockKey releaser = 0;    // The last.
};
using Flags = absl::flat_hash_map<uint64_t, Flag>;  // By position.

// One workgroup's use of flags.
class GroupFlags {
 public:
  // All three outlive it, and `in_buffers` is the launch's.
  GroupFlags(Clocks& clocks, GroupOrder& order, Flags& in_buffers)
      : clocks_(clocks), order_(order), in_buffers_(in_buffers) {}

  // Forgets what was released within the workgroup, once a barrier has made it known to all.
  void Clear();

  // False if neither Read nor Write would do anything for such an access.
  bool Matter(Space space, Order order) const;
  // Comes before the access is checked.
  void Read(const FlagAccess& access);
  // Comes after it is recorded. Gives whether it released anything.
  bool Write(const FlagAccess& access);

  // Whether `self` follows a read of a flag that came after an atomic write to it at `time`. So
  // the last workgroup may reset a counter with a plain store.
  bool HasSeen(ClockKey self, Space space, uint64_t position, Time time) const {
    return order_.HasLearnt(self, KeyOf(space, position), time);
  }

 private:
  // What was released to the workgroup or to one subgroup. It lapses when its flag restarts.
  struct Narrow {
    Clock clock;
    Time written = 0;
    bool exceeds_device = false;  // It holds more than was released to the device as well.
  };

  using Released = std::array<Clock, kOrderingScopes.size()>;  // By scope.

  ClockKey KeyOf(Space space, uint64_t position) const;
  Flags& FlagsOf(Space space) { return space == Space::kBuffer ? in_buffers_ : in_workgroup_; }
  std::pair<ClockKey, uint32_t> PlaceOf(const FlagAccess& access, uint64_t word, Scope scope) const;
  ClockKey InvocationOf(const FlagAccess& access) const;
  void ReadWord(const FlagAccess& access, uint64_t word, const Flag& flag);
  void WriteWord(const FlagAccess& access, uint64_t word, Flag& flag, const Released& releases);

  Clocks& clocks_;
  GroupOrder& order_;
  Flags& in_buffers_;
  Flags in_workgroup_;
  absl::flat_hash_map<std::pair<ClockKey, uint32_t>, Narrow> narrow_;
};

void ForgetFlags(Flags& flags, uint64_t position, uint64_t bytes);

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_RACE_FLAGS_H_
