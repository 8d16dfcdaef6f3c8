// Loads move up to the first of their vector, and stores down to the last. A run of accesses ends
// at whatever they may not be moved across.

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/analysis/ranges.h"
#include "compiler/passes/passes.h"

namespace davit::ir {
namespace {

constexpr uint64_t kWidestVectorBytes = 16;

class AccessMerger {
 public:
  AccessMerger(Module& module, MergeOptions options)
      : module_(module), options_(options), ranges_(module) {}

  void Merge(Region& region) {
    merged_away_.assign(region.body.size(), false);
    body_ = &region.body;
    for (size_t position = 0; position < region.body.size(); ++position) Visit(position);
    EraseInOrder(region, [&](size_t position, Instruction&) { return merged_away_[position]; });
  }

 private:
  // (operation, object, index, stride, type, the extent if it is checked)
  using RunKey = std::tuple<Op, uint32_t, Value, uint64_t, Type, uint64_t>;
  // Positions in the region, by offset.
  using Run = std::map<uint64_t, size_t>;
  using Runs = std::map<RunKey, Run>;

  // Objects with the same number may overlap.
  uint32_t MemoryOf(const Instruction& access) const {
    const bool shares =
        IsDeviceMemory(module_.ObjectOf(access).space) && !options_.buffers_disjoint;
    return shares ? UINT32_MAX : access.access.object;
  }

  void Visit(size_t position) {
    const Instruction& instruction = (*body_)[position];
    if (IsPure(instruction.op)) return;
    const Access& access = instruction.access;
    if (!IsAccess(instruction.op) || access.scope != Scope::kNone ||
        Module::AccessCount(instruction) != 1) {
      for (auto& [memory, runs] : std::exchange(open_, {})) CloseAll(runs);
      return;
    }
    const RunKey key = {instruction.op,
                        access.object,
                        instruction.operands[0],
                        access.stride,
                        module_.AccessType(instruction),
                        access.checked ? access.extent : 0};
    // The open runs of one memory are either all loads, or one run of stores.
    Runs& runs = open_[MemoryOf(instruction)];
    const auto own = runs.find(key);
    const bool repeats = own != runs.end() && own->second.contains(access.offset);
    const bool all_loads = instruction.op == Op::kLoad && !runs.empty() &&
                           std::get<Op>(runs.begin()->first) == Op::kLoad;
    if (!all_loads && (own == runs.end() || repeats)) CloseAll(runs);
    runs[key].emplace(access.offset, position);
  }

  void CloseAll(Runs& runs) {
    for (auto& [key, run] : runs) Close(run);
    runs.clear();
  }

  // Of the address before the offset.
  uint64_t AlignmentOf(const Instruction& instruction) const {
    const Space space = module_.ObjectOf(instruction).space;
    if (space == Space::kParameters || (space == Space::kBuffer && !options_.buffers_aligned) ||
        module_.AccessType(instruction) == Type::kBool) {
      return 1;
    }
    const uint32_t zeros =
        std::countr_zero(instruction.access.stride) + ranges_.Of(instruction.operands[0]).zeros;
    return uint64_t{1} << std::min<uint32_t>(zeros, std::countr_zero(kWidestVectorBytes));
  }

  void Close(Run& run) {
    if (run.size() < 2) return;
    const Instruction& sample = (*body_)[run.begin()->second];
    const uint64_t scalar_bytes = BytesOf(module_.AccessType(sample));
    if (module_.ObjectOf(sample).space == Space::kAddressed)
      return CloseAsPromised(run, scalar_bytes);
    const uint64_t alignment = AlignmentOf(sample);
    for (const uint64_t count : {4, 2}) {
      const uint64_t bytes = count * scalar_bytes;
      if (bytes > alignment) continue;
      for (auto first = run.begin(); first != run.end();) {
        const uint64_t start = first->first / bytes * bytes;
        const auto last = run.lower_bound(start + bytes);
        first = MakeVector(Run(first, last), start, count) ? run.erase(first, last) : last;
      }
    }
  }

  // Nothing is known of an address but what each access promises for itself.
  void CloseAsPromised(const Run& run, uint64_t scalar_bytes) {
    for (auto first = run.begin(); first != run.end();) {
      auto next = std::next(first);
      for (const uint64_t count : {4, 2}) {
        const uint64_t bytes = count * scalar_bytes;
        if (bytes >
            std::min<uint64_t>((*body_)[first->second].access.alignment, kWidestVectorBytes)) {
          continue;
        }
        const auto last = run.lower_bound(first->first + bytes);
        const Run parts(first, last);
        const auto is_whole = [&](const auto& part) {
          return (part.first - first->first) % scalar_bytes == 0;
        };
        if (std::ranges::all_of(parts, is_whole) && MakeVector(parts, first->first, count)) {
          next = last;
          break;
        }
      }
      first = next;
    }
  }

  // A load of four may include one scalar that nothing asked for, if it is within the extent.
  bool MakeVector(const Run& parts, uint64_t start, uint64_t count) {
    size_t first = SIZE_MAX;
    size_t last = 0;
    uint64_t extent = 0;
    for (const auto& [offset, position] : parts) {
      first = std::min(first, position);
      last = std::max(last, position);
      extent = std::max(extent, (*body_)[position].access.extent);
    }
    const bool is_load = (*body_)[first].op == Op::kLoad;
    const Type type = module_.AccessType((*body_)[first]);
    if (parts.size() < (is_load && count == 4 ? 3 : count)) return false;
    if (start + count * BytesOf(type) > extent) return false;

    Values scalars;
    for (uint64_t i = 0; i < count; ++i) {
      const auto part = parts.find(start + i * BytesOf(type));
      if (part == parts.end()) {
        scalars.push_back(module_.NewValue(type));
        continue;
      }
      const Instruction& scalar = (*body_)[part->second];
      scalars.push_back(is_load ? scalar.result() : scalar.operands[1]);
      merged_away_[part->second] = true;
    }
    const size_t kept = is_load ? first : last;
    merged_away_[kept] = false;
    Instruction& vector = (*body_)[kept];
    vector.access.alignment = (*body_)[parts.begin()->second].access.alignment;
    vector.access.offset = start;
    vector.access.extent = extent;
    if (is_load) {
      vector.results = std::move(scalars);
    } else {
      vector.operands.resize(1);
      vector.operands.insert(vector.operands.end(), scalars.begin(), scalars.end());
    }
    return true;
  }

  Module& module_;
  const MergeOptions options_;
  const Ranges ranges_;
  std::vector<Instruction>* body_ = nullptr;
  std::vector<bool> merged_away_;  // By position.
  std::map<uint32_t, Runs> open_;  // By memory. A region's jump closes them all.
};

}  // namespace

void MergeAccesses(Module& module, MergeOptions options) {
  // An address may lead into any buffer.
  ForEachInstruction(module.body, [&](const Instruction& each) {
    if (IsAccess(each.op) && module.ObjectOf(each).space == Space::kAddressed) {
      options.buffers_disjoint = false;
    }
  });
  AccessMerger merger(module, options);
  ForEachRegion(module.body, [&](Region& region) { merger.Merge(region); });
}

}  // namespace davit::ir
