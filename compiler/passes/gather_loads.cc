// A GPU's own compiler schedules within straight code alone. So in a chain of branches, each with a
// load and its use, every load waits for the one before.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/pressure.h"
#include "compiler/passes/early_loads.h"
#include "compiler/passes/load_motion.h"

namespace davit::ir {
namespace {

// A load tries to join this many of the latest groups.
constexpr size_t kOpenGroups = 3;

class LoadGatherer {
 public:
  LoadGatherer(Module& module, const MotionOptions& options)
      : module_(module),
        options_(options),
        steady_(FindSteadyBuffers(module, options.buffers_disjoint)),
        builder_(module) {}

  bool Run() {
    Visit(module_.body);
    return changed_;
  }

 private:
  using Group = EarlyLoads::Group;
  using Loads = absl::Span<const EarlyLoads::Load>;
  using Positions = std::vector<size_t>;

  void Visit(Region& region) {
    Gather(region);
    for (Instruction& instruction : region.body) {
      for (Region& inner : instruction.regions) Visit(inner);
    }
  }

  void Gather(Region& region) {
    Positions obstacles;
    Positions barriers;
    for (size_t position = 0; position < region.body.size(); ++position) {
      const Instruction& instruction = region.body[position];
      if (instruction.op == Op::kBarrier) {
        barriers.push_back(position);
      } else if (!IsConstruct(instruction.op) || options_.predicates(instruction)) {
        continue;
      }
      obstacles.push_back(position);
    }
    if (obstacles.empty()) return;
    EarlyLoads early(module_, region, steady_);
    std::vector<EarlyLoads::Load> loads = early.loads();
    // Those on a way out never run with the later ones.
    std::erase_if(loads, [&](const EarlyLoads::Load& load) {
      const Instruction& holder = region.body[load.position];
      return std::ranges::any_of(holder.regions, [&](const Region& inner) {
        return inner.body.back().label != holder.label;
      });
    });
    // A prefetch is early enough. Before the barrier it would only keep the others waiting at it.
    std::erase_if(loads,
                  [&](const EarlyLoads::Load& load) { return early.IsForNextIteration(load); });
    std::vector<Group> groups = FormGroups(early, loads, obstacles, barriers);
    std::erase_if(groups, [&](const Group& group) {
      const auto first = std::ranges::lower_bound(obstacles, group.anchor);
      return first == obstacles.end() || *first >= group.loads.back().position;
    });
    early.Hoist(groups, builder_);
    changed_ = changed_ || !groups.empty();
  }

  // The first loads from one object with nothing to stop them between. They move together or not
  // at all, since they may be parts of a vector.
  static Loads FirstRun(Loads loads, const Positions& obstacles) {
    const EarlyLoads::Load& first = loads.front();
    const auto obstacle = std::ranges::lower_bound(obstacles, first.position);
    const auto ends_run = [&](const EarlyLoads::Load& load) {
      return load.path != first.path ||
             (obstacle != obstacles.end() && load.position > *obstacle) ||
             load.instruction->access.object != first.instruction->access.object;
    };
    return loads.first(std::ranges::find_if(loads, ends_run) - loads.begin());
  }

  std::vector<Group> FormGroups(const EarlyLoads& early, Loads rest, const Positions& obstacles,
                                const Positions& barriers) const {
    std::vector<Group> groups;
    size_t first_open = 0;
    size_t last_position = 0;  // Of a load. No later group starts before it.
    while (!rest.empty()) {
      const Loads run = FirstRun(rest, obstacles);
      rest.remove_prefix(run.size());
      uint32_t words = 0;
      for (const auto& load : run) words += WordsOf(module_, load.instruction->results);
      // The open groups are all in flight at once.
      uint32_t in_flight = words;
      for (size_t i = first_open; i < groups.size(); ++i) in_flight += groups[i].words;
      if (in_flight > options_.spare_words) first_open = groups.size();
      for (const EarlyLoads::Load& load : run) {
        const size_t anchor =
            NewAnchor(barriers, std::exchange(last_position, load.position), load);
        if (words <= options_.spare_words) Place(early, load, first_open, anchor, groups);
        if (groups.size() - first_open > kOpenGroups) ++first_open;
      }
    }
    return groups;
  }

  // The barrier before `load`, if that is not before `start`, and else the load's own position.
  static size_t NewAnchor(const Positions& barriers, size_t start, const EarlyLoads::Load& load) {
    const auto after = std::ranges::lower_bound(barriers, load.position);
    return after != barriers.begin() && after[-1] >= start ? after[-1] : load.position;
  }

  // In the earliest open group that takes it, or else in a new one.
  static void Place(const EarlyLoads& early, const EarlyLoads::Load& load, size_t first_open,
                    size_t new_anchor, std::vector<Group>& groups) {
    for (size_t i = first_open; i < groups.size(); ++i) {
      if (early.Join(groups[i], load)) return;
    }
    for (const size_t anchor : {new_anchor, load.position}) {
      Group group = {.anchor = anchor};
      if (early.Join(group, load)) return groups.push_back(std::move(group));
    }
  }

  Module& module_;
  const MotionOptions& options_;
  const std::vector<bool> steady_;  // By object.
  Builder builder_;
  bool changed_ = false;
};

}  // namespace

bool GatherLoads(Module& module, const MotionOptions& options) {
  return LoadGatherer(module, options).Run();
}

}  // namespace davit::ir
