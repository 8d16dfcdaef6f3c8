#include "backends/null/executor/assembler.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/link.h"
#include "backends/null/executor/step.h"
#include "base/checked.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

// Trip counts are unknown. Guessing high wakes a thread in vain; guessing low leaves it idle.
constexpr uint64_t kGuessedIterations = 256;

}  // namespace

Assembler::Register Assembler::NewRegister(ir::Type type, Shape shape) {
  lives_.push_back({.bytes = ir::BytesOf(type),
                    .shape = shape,
                    .loop_depth = static_cast<uint32_t>(open_loops_.size()),
                    .first = position(),
                    .last = position()});
  return static_cast<Register>(lives_.size() - 1);
}

Assembler::Register Assembler::Constant(ir::Type type, uint64_t bits) {
  const size_t bytes = ir::BytesOf(type);
  Register& name = constants_by_bits_[{bytes, bits}];
  if (name != Register::kNone) return name;
  name = NewRegister(type, Shape::kUniform);
  std::byte* lanes = MakeConstant(name);
  for (size_t lane = 0; lane < kSubgroupSize; ++lane)
    std::memcpy(lanes + lane * bytes, &bits, bytes);
  return name;
}

Assembler::Register Assembler::VaryingConstant(absl::Span<const uint32_t> lanes) {
  const Register name = NewRegister(ir::Type::kI32, Shape::kVarying);
  std::memcpy(MakeConstant(name), lanes.data(), lanes.size() * sizeof(uint32_t));
  return name;
}

std::byte* Assembler::MakeConstant(Register name) {
  Life& life = LifeOf(name);
  const size_t start = assembly_.constants.size();
  life.is_constant = true;
  life.row = static_cast<uint32_t>(start / kRowBytes);
  assembly_.constants.resize(start + SizeOf(life));
  return assembly_.constants.data() + start;
}

Assembler::Target Assembler::NewTarget() {
  targets_.push_back(0);
  return static_cast<Target>(targets_.size() - 1);
}

void Assembler::Bind(Target target) { targets_[static_cast<size_t>(target)] = step_count_; }

void Assembler::Add(const Draft& draft) {
  Mention(draft.result);
  bool varies = LifeOf(draft.result).shape == Shape::kVarying;
  for (const Register operand : draft.operands) {
    Mention(operand);
    Life& life = HomeOf(operand);
    life.is_read_wide = life.is_read_wide || !draft.is_scalar;
    varies = varies || life.shape == Shape::kVarying;
  }
  assembly_.cost += (varies ? subgroups_ : 1) * (open_loops_.empty() ? 1 : kGuessedIterations);
  drafts_.push_back(draft);
  if (draft.link == nullptr) ++step_count_;
}

void Assembler::StartBody() {
  for (Life& life : lives_) life.is_kept = true;
  assembly_.body = step_count_;
  assembly_.cost = 0;
}

void Assembler::OpenLoop(absl::Span<const Register> parameters) {
  open_loops_.push_back(static_cast<uint32_t>(loop_ends_.size()));
  loop_ends_.push_back(UINT32_MAX);
  for (const Register parameter : parameters) {
    // Each iteration has a new value, so it is as if created inside.
    ++LifeOf(parameter).loop_depth;
    Mention(parameter);
  }
}

void Assembler::CloseLoop() {
  loop_ends_[open_loops_.back()] = position();
  open_loops_.pop_back();
}

void Assembler::Mention(Register name) {
  Life& life = LifeOf(name);
  life.last = position();
  if (open_loops_.size() > life.loop_depth) life.last_loop = open_loops_[life.loop_depth];
}

bool Assembler::Coalesce(Register value, Register parameter) {
  Life& source = LifeOf(value);
  Life& target = LifeOf(parameter);
  if (source.is_constant || source.merged_into != Register::kNone || source.shape != target.shape ||
      source.loop_depth != open_loops_.size() || source.first < EndOf(target)) {
    return false;
  }
  source.merged_into = parameter;
  target.is_read_wide = target.is_read_wide || source.is_read_wide;
  return true;
}

uint32_t Assembler::EndOf(const Life& life) const {
  if (life.is_kept) return UINT32_MAX;
  return life.last_loop == kNoLoop ? life.last : std::max(life.last, loop_ends_[life.last_loop]);
}

size_t Assembler::SizeOf(const Life& life) const {
  const size_t strip = steps_.wide == nullptr ? 1 : kStripSubgroups;
  const size_t subgroups = life.shape == Shape::kVarying ? RoundUp(subgroups_, strip) : 1;
  return RoundUp(subgroups * kSubgroupSize * life.bytes, kRowBytes);
}

uint64_t Assembler::PlaceRegisters() {
  using Ending = std::pair<uint32_t, const Life*>;
  std::priority_queue<Ending, std::vector<Ending>, std::greater<>> live;
  // A result may take its operand's rows, which is safe only if their lanes line up. The rows that
  // were freed last are taken first, since they are the likeliest to be in the cache.
  absl::flat_hash_map<std::pair<uint32_t, Shape>, std::vector<uint32_t>> free_rows;
  uint64_t bytes = assembly_.constants.size();
  for (Life& life : lives_) {
    if (life.is_constant || life.merged_into != Register::kNone) continue;
    for (; !live.empty() && live.top().first <= life.first; live.pop()) {
      const Life& ended = *live.top().second;
      free_rows[{ended.bytes, ended.shape}].push_back(ended.row);
    }
    std::vector<uint32_t>& rows = free_rows[{life.bytes, life.shape}];
    if (rows.empty()) {
      life.row = static_cast<uint32_t>(bytes / kRowBytes);
      bytes += SizeOf(life);
    } else {
      life.row = rows.back();
      rows.pop_back();
    }
    live.emplace(EndOf(life), &life);
  }
  return bytes;
}

Assembler::Life& Assembler::HomeOf(Register name) {
  const Register merged_into = LifeOf(name).merged_into;
  return LifeOf(merged_into == Register::kNone ? name : merged_into);
}

Operand Assembler::OperandOf(Register name) {
  const Life& life = HomeOf(name);
  return {.row = life.row,
          .stride = life.shape == Shape::kVarying ? life.bytes * kSubgroupSize : 0};
}

Link Assembler::LinkOf(const Draft& draft) {
  const auto offset = [&](Register name) { return HomeOf(name).row * kRowBytes; };
  return {.run = draft.link,
          .operands = {offset(draft.operands[0]), offset(draft.operands[1])},
          .result = offset(draft.result)};
}

Step Assembler::StepOf(const Draft& draft) {
  const auto here = static_cast<int32_t>(assembly_.steps.size());
  const auto [first, second, third] = draft.operands;
  Step step = {.run = draft.run,
               .inner = draft.inner,
               .result = OperandOf(draft.result),
               .operands = {OperandOf(first), OperandOf(second), OperandOf(third)},
               .detail = draft.detail};
  if (draft.target != Target::kNone) {
    step.jump = static_cast<int32_t>(targets_[static_cast<size_t>(draft.target)]) - here;
  }
  const Life& result = HomeOf(draft.result);
  if (draft.result != Register::kNone && result.shape == Shape::kUniform && result.is_read_wide) {
    step.inner = std::exchange(step.run, steps_.repeat(ir::IntegerType(8 * result.bytes)));
  }
  return step;
}

Assembly Assembler::Finish() && {
  assembly_.register_bytes = PlaceRegisters();
  assembly_.steps.reserve(step_count_);
  bool in_chain = false;
  for (const Draft& draft : drafts_) {
    const bool is_link = draft.link != nullptr;
    if (is_link && !in_chain) {
      assembly_.steps.back().detail = static_cast<uint32_t>(assembly_.links.size());
    }
    if (is_link) {
      assembly_.links.push_back(LinkOf(draft));
    } else {
      assembly_.steps.push_back(StepOf(draft));
    }
    in_chain = is_link;
  }
  return std::move(assembly_);
}

}  // namespace davit::null
