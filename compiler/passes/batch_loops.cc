// A loop that loads, uses the value and repeats has one load in flight for each thread. Here it
// runs several iterations at a time, with all their loads at the top. The iterations keep their
// order.

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "compiler/analysis/counted_loop.h"
#include "compiler/analysis/effects.h"
#include "compiler/analysis/uniformity.h"
#include "compiler/passes/early_loads.h"
#include "compiler/passes/load_motion.h"
#include "compiler/passes/replace.h"

namespace davit::ir {
namespace {

// Eight words from each thread of a full multiprocessor saturate the memory.
constexpr uint64_t kMostInBatch = 8;  // In iterations.
// Stores are in flight too, and their addresses take registers. That costs threads, which a loop
// that turns out to run once cannot make up for.
constexpr uint32_t kMostWordsBesideStores = 4;
// Iterations at a time after the last whole batch, where each needs its test.
constexpr uint64_t kMostInRest = 4;
// In instructions. A loop that does much with each load gains from a second iteration, but further
// ones only cost compile time.
constexpr uint64_t kLargestPair = 640;
constexpr uint64_t kLargestBatch = 256;
constexpr uint64_t kMostInAllBatches = 1024;

// The instructions in a region that has no loop or barrier, if they are no more than `limit`.
std::optional<uint64_t> SizeOfSimple(const Region& region, uint64_t limit) {
  uint64_t size = region.body.size();
  for (const Instruction& instruction : region.body) {
    const Op op = instruction.op;
    if (size > limit || op == Op::kLoop || op == Op::kBarrier || op == Op::kPrint) {
      return std::nullopt;
    }
    for (const Region& inner : instruction.regions) {
      const std::optional<uint64_t> inner_size = SizeOfSimple(inner, limit - size);
      if (!inner_size) return std::nullopt;
      size += *inner_size;
    }
  }
  return size;
}

// Takes from the loop's own level what is the same in every iteration.
std::vector<Instruction> TakeInvariants(const Module& module, Region& region) {
  absl::flat_hash_set<Value> varying(region.parameters.begin(), region.parameters.end());
  std::vector<Instruction> invariants;
  EraseInOrder(region, [&](size_t, const Instruction& instruction) {
    const bool is_invariant = CanRunAnywhere(module, instruction) &&
                              std::ranges::none_of(instruction.operands, [&](Value each) {
                                return varying.contains(each);
                              });
    if (is_invariant) {
      invariants.push_back(instruction);
    } else {
      varying.insert(instruction.results.begin(), instruction.results.end());
    }
    return is_invariant;
  });
  return invariants;
}

bool WritesDeviceMemory(const Module& module, const Region& region) {
  bool writes = false;
  ForEachInstruction(region, [&](const Instruction& each) {
    writes = writes || (IsWrite(each.op) && IsDeviceMemory(module.ObjectOf(each).space));
  });
  return writes;
}

// The buffer that the loop updates in place, if that is all that it writes in device memory: each
// iteration has an element of its own, which it loads before it stores.
std::optional<uint32_t> UpdatedInPlace(const Module& module, const Region& region,
                                       const CountedLoop& counted) {
  std::vector<const Instruction*> accesses;
  const Instruction* store = nullptr;
  bool is_ordered = false;
  ForEachInstruction(region, [&](const Instruction& each) {
    is_ordered = is_ordered || each.access.scope != Scope::kNone;
    if (!IsAccess(each.op) || !IsDeviceMemory(module.ObjectOf(each).space)) return;
    accesses.push_back(&each);
    if (IsWrite(each.op)) store = &each;
  });
  if (store == nullptr || is_ordered || !counted.AddendsOf(store->operands[0])) return std::nullopt;
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  bool stored = false;
  for (const Instruction* each : accesses) {
    const Access& access = each->access;
    if (access.object != store->access.object && !IsWrite(each->op)) continue;
    if (access.object != store->access.object || each->operands[0] != store->operands[0] ||
        access.stride != store->access.stride || (stored && !IsWrite(each->op))) {
      return std::nullopt;
    }
    stored = IsWrite(each->op);
    start = std::min(start, access.offset);
    end = std::max(end, access.offset + uint64_t{Module::AccessCount(*each)} *
                                            BytesOf(module.AccessType(*each)));
  }
  return end - start <= store->access.stride ? std::optional(store->access.object) : std::nullopt;
}

// Writes the loops that replace one.
class BatchWriter {
 public:
  BatchWriter(Builder& builder, const Instruction& loop, const CountedLoop& counted,
              const std::vector<bool>& steady)
      : builder_(builder),
        loop_(loop),
        region_(loop.regions[0]),
        counted_(counted),
        steady_(steady) {}

  // Returns the last of them, which has the loop's label and results, and appends any other.
  Instruction Write(uint64_t count) {
    const std::optional<uint64_t> trips = counted_.Trips();
    if (trips && *trips % count == 0) return Unrolled(loop_.operands, count, /*tested=*/1);
    const auto has_bound = [](const CountedLoop::Test& test) { return test.bound != Value{}; };
    if (!std::ranges::all_of(counted_.tests(), has_bound)) {
      return Unrolled(loop_.operands, count, /*tested=*/count);
    }
    // A row may well be shorter than a batch. A step from the launch is usually the grid's size,
    // and then the loop runs either many times or once.
    const uint64_t rest =
        builder_.module().IsConstant(counted_.step()) ? std::min(count - 1, kMostInRest) : 1;
    return Unrolled(AppendWholeBatches(count), rest, /*tested=*/rest);
  }

 private:
  // The loop with `count` iterations in each, of which the first `tested` have their tests.
  Instruction Unrolled(const Values& operands, uint64_t count, uint64_t tested) {
    Instruction copy = Open(operands, loop_.label);
    copy.results = loop_.results;
    Fill(copy, count, tested);
    return copy;
  }

  // Appends a loop that runs while all the tests of `count` iterations would pass. Returns the
  // parameters for the rest.
  Values AppendWholeBatches(uint64_t count) {
    Instruction copy = Open(loop_.operands, builder_.module().NewLabel());
    const Values& parameters = copy.regions[0].parameters;
    Values limits;
    for (const CountedLoop::Test& test : counted_.tests()) limits.push_back(LimitOf(test, count));
    builder_.Fill(copy.regions[0], [&] {
      Value fits = builder_.Bool(true);
      for (size_t i = 0; i < limits.size(); ++i) {
        const CountedLoop::Test& test = counted_.tests()[i];
        Value sum = parameters[counted_.counter()];
        for (const Value addend : test.addends) sum = builder_.Emit(Op::kAdd, sum, addend);
        fits = builder_.Emit(Op::kAnd, fits,
                             builder_.Emit(test.is_signed ? Op::kSLt : Op::kULt, sum, limits[i]));
      }
      builder_.ExitUnless(fits, copy.label, parameters);
    });
    Fill(copy, count, /*tested=*/0);
    Values results = Copier(builder_).Renew(parameters);
    copy.results = results;
    builder_.Append(std::move(copy));
    return results;
  }

  Instruction Open(const Values& operands, Label label) {
    Instruction copy = builder_.Make(Op::kLoop, operands);
    copy.label = label;
    copy.unroll = Unroll::kNever;
    copy.regions.push_back({.parameters = Copier(builder_).Renew(region_.parameters)});
    return copy;
  }

  // A sum below this passes the test `count` times, and does not wrap on the way.
  Value LimitOf(const CountedLoop::Test& test, uint64_t count) {
    const Value step = counted_.step();
    const Type type = builder_.TypeOf(step);
    const Value lowest = builder_.Constant(type, test.is_signed ? SignBit(type) : 0);
    const Value span = builder_.Emit(Op::kMul, step, builder_.Constant(type, count - 1));
    const Value bound = builder_.Emit(test.is_signed ? Op::kSMax : Op::kUMax, test.bound,
                                      builder_.Emit(Op::kAdd, span, lowest));
    const Value span_is_exact =
        builder_.Emit(Op::kULe, step, builder_.Constant(type, AllOnes(type) / (count - 1)));
    return builder_.Emit(Op::kSelect, span_is_exact, builder_.Emit(Op::kSub, bound, span), lowest);
  }

  void Fill(Instruction& copy, uint64_t count, uint64_t tested) {
    Region& region = copy.regions[0];
    builder_.Fill(region, [&] {
      Values arguments = region.parameters;
      for (uint64_t i = 0; i < count; ++i) arguments = AppendIteration(arguments, i < tested);
      builder_.Repeat(copy.label, arguments);
    });
    EarlyLoads early(builder_.module(), region, steady_);
    if (early.loads().empty()) return;
    EarlyLoads::Group group = {.anchor = early.loads().front().position};
    for (const EarlyLoads::Load& load : early.loads()) early.Join(group, load);
    early.Hoist({group}, builder_);
  }

  // Returns the arguments of the next.
  Values AppendIteration(const Values& arguments, bool with_tests) {
    Copier copier(builder_);
    copier.Bind(region_.parameters, arguments);
    for (size_t position = 0; position + 1 < region_.body.size(); ++position) {
      if (with_tests ||
          std::ranges::count(counted_.tests(), position, &CountedLoop::Test::position) == 0) {
        copier.Copy(region_.body[position]);
      }
    }
    return copier.Map(region_.body.back().operands);
  }

  Builder& builder_;
  const Instruction& loop_;
  const Region& region_;
  const CountedLoop& counted_;
  const std::vector<bool>& steady_;
};

class LoopBatcher {
 public:
  LoopBatcher(Module& module, const MotionOptions& options)
      : module_(module),
        spare_words_(options.spare_words),
        steady_(FindSteadyBuffers(module, options.buffers_disjoint)),
        uniformity_(module, Among::kSubgroup),
        builder_(module) {}

  bool Run() {
    ForEachInstruction(module_.body, [&](const Instruction& each) {
      if (each.op == Op::kLoop) loop_results_.insert(each.results.begin(), each.results.end());
    });
    builder_.Rewrite([&](Instruction& instruction) {
      if (instruction.op == Op::kLoop && instruction.unroll != Unroll::kNever) Batch(instruction);
    });
    return added_ != 0;
  }

 private:
  // Lanes that would be in different copies of a subgroup operation could not meet in it.
  bool PartsLanesThatMeet(const Instruction& loop) const {
    bool meets = false;
    ForEachInstruction(loop.regions[0], [&](const Instruction& each) {
      meets = meets || FormOf(each.op) == Form::kSubgroup;
    });
    return meets && uniformity_.Splits(loop.label);
  }

  // How many iterations make a batch.
  uint64_t CountFor(Region& region, uint64_t size, const CountedLoop& counted,
                    const std::vector<bool>& steady) const {
    EarlyLoads early(module_, region, steady);
    const EarlyLoads::Group group = early.LookAhead();
    if (group.words == 0) return 1;
    const uint32_t words = WritesDeviceMemory(module_, region)
                               ? std::min(spare_words_, kMostWordsBesideStores)
                               : spare_words_;
    const uint64_t by_size = std::max<uint64_t>(kLargestBatch / size, 2);
    return std::bit_floor(std::min<uint64_t>(
        {kMostInBatch, words / group.words, by_size, counted.LikelyTrips().value_or(UINT64_MAX)}));
  }

  void Batch(Instruction& original) {
    const std::optional<uint64_t> size = SizeOfSimple(original.regions[0], kLargestPair / 2);
    if (!size || added_ > kMostInAllBatches || PartsLanesThatMeet(original)) return;
    Instruction loop = original;
    Region& region = loop.regions[0];
    std::vector<Instruction> invariants = TakeInvariants(module_, region);
    const std::optional<CountedLoop> counted = CountedLoop::Of(module_, loop);
    // One that counts on from another is the short rest of a loop that was unrolled by hand.
    if (!counted || loop_results_.contains(loop.operands[counted->counter()])) return;
    std::vector<bool> steady = steady_;
    if (const auto object = UpdatedInPlace(module_, region, *counted)) steady[*object] = true;
    const uint64_t count = CountFor(region, *size, *counted, steady);
    if (count < 2) return;
    for (Instruction& invariant : invariants) builder_.Append(std::move(invariant));
    original = BatchWriter(builder_, loop, *counted, steady).Write(count);
    added_ += count * *size;
  }

  Module& module_;
  const uint32_t spare_words_;
  const std::vector<bool> steady_;  // By object.
  const Uniformity uniformity_;
  Builder builder_;
  absl::flat_hash_set<Value> loop_results_;
  uint64_t added_ = 0;
};

}  // namespace

bool BatchLoops(Module& module, const MotionOptions& options) {
  const auto is_loop = [](const Instruction& each) { return each.op == Op::kLoop; };
  return HasInstruction(module, is_loop) && LoopBatcher(module, options).Run();
}

}  // namespace davit::ir
