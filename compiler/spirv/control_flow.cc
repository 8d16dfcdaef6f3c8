#include "compiler/spirv/control_flow.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/constant_arrays.h"
#include "compiler/spirv/memory.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"
#include "compiler/spirv/switch_layout.h"
#include "compiler/spirv/trail.h"

namespace davit::spirv {
namespace {

// The block that control goes on to in the current region; unset once that has ended.
using Next = std::optional<Id>;

class Structurizer {
 public:
  explicit Structurizer(Context& context)
      : context_(context),
        builder_(context.builder()),
        checks_(context.checks()),
        constant_arrays_(context) {}

  void TranslateBody(Id function, ir::Label return_label) {
    const ir::Label outer = std::exchange(return_label_, return_label);
    constant_arrays_.Survey(function);
    Walk(context_.binary().FunctionAt(function).blocks.at(0));
    return_label_ = outer;
  }

 private:
  // While the result lives, a branch to `block` is an exit of `label`.
  auto Intercept(Id block, ir::Label label) {
    const auto found = exits_.find(block);
    const auto outer = found == exits_.end() ? std::nullopt : std::optional(found->second);
    exits_[block] = label;
    return absl::Cleanup([this, block, outer] {
      if (outer) {
        exits_[block] = *outer;
      } else {
        exits_.erase(block);
      }
    });
  }

  ir::Instruction Open(ir::Op op, size_t regions, const ir::Values& operands = {}) {
    ir::Instruction construct = builder_.Make(op, operands);
    construct.label = context_.module().NewLabel();
    construct.regions.resize(regions);
    return construct;
  }

  void Fill(ir::Region& region, absl::FunctionRef<void()> fill) {
    if (++depth_ > compiler::kMaxNesting) {
      RefuseOverLimit("the nesting of control flow and calls", compiler::kMaxNesting);
    }
    builder_.Fill(region, fill);
    --depth_;
  }

  // Appends the construct, and tells whether anything comes out of it. If not, ends the region.
  bool Close(ir::Instruction construct) {
    const bool reached = exited_.erase(construct.label) != 0;
    builder_.Append(std::move(construct));
    if (!reached) builder_.Exit(ir::kKernelLabel);
    return reached;
  }

  void Exit(ir::Label label, const ir::Values& values = {}) {
    exited_.insert(label);
    builder_.Exit(label, values);
  }

  // Translates from a branch to `label` until the region ends.
  void Walk(Next label) {
    while (label) {
      if (const auto exit = exits_.find(*label); exit != exits_.end()) return Exit(exit->second);
      const Block& block = context_.binary().BlockAt(*label);
      const bool is_loop = block.merge && block.merge->op() == spv::Op::OpLoopMerge;
      label = is_loop ? TranslateLoop(block, *block.merge) : TranslateBlock(block);
    }
  }

  // loop { block { the body } block { the continue construct } repeat }
  Next TranslateLoop(const Block& header, const Instruction& merge) {
    ir::Instruction loop = Open(ir::Op::kLoop, 1);
    const auto hinted = [&](spv::LoopControlMask hint) {
      return (merge[3] & static_cast<uint32_t>(hint)) != 0;
    };
    if (hinted(spv::LoopControlMask::Unroll)) loop.unroll = ir::Unroll::kAlways;
    if (hinted(spv::LoopControlMask::DontUnroll)) loop.unroll = ir::Unroll::kNever;
    const auto until = [&](Id end, absl::FunctionRef<Next()> start) {
      ir::Instruction part = Open(ir::Op::kBlock, 1);
      const auto interception = Intercept(end, part.label);
      Fill(part.regions[0], [&] { Walk(start()); });
      return Close(std::move(part));
    };
    Fill(loop.regions[0], [&] {
      const auto interception = Intercept(merge[1], loop.label);
      const Id continuing = merge[2];
      if (!until(continuing, [&] { return TranslateBlock(header); })) return;
      if (continuing != header.label && !until(header.label, [&] { return continuing; })) return;
      if (checks_ != nullptr) checks_->CheckRepeat(header.label);
      builder_.Repeat(loop.label);
    });
    return Close(std::move(loop)) ? Next(merge[1]) : std::nullopt;
  }

  void Begin(const Instruction& instruction) {
    context_.Begin(instruction);
    if (checks_ != nullptr) checks_->CheckOperands();
  }

  Next TranslateBlock(const Block& block) {
    for (const Instruction& instruction : block.body) {
      Begin(instruction);
      if (constant_arrays_.Translate(instruction)) continue;
      if (instruction.op() == spv::Op::OpPhi) {
        context_.Define(instruction, Load(context_, PhiVariable(instruction.result())));
      } else if (instruction.op() != spv::Op::OpFunctionCall) {
        TranslateOperation(context_, instruction);
      } else if (!TranslateCall(instruction)) {
        return std::nullopt;
      }
    }
    // For every successor at once: a phi's variable is read only on arrival, so a store for a
    // branch that is not taken does no harm.
    for (const auto& [phi, value] : block.phi_inputs) {
      Store(context_, PhiVariable(phi), context_.Scalars(value));
    }
    if (!block.terminator) RefuseInvalid("a block does not end in a branch or a return");
    return TranslateTerminator(block, *block.terminator);
  }

  Next TranslateTerminator(const Block& block, const Instruction& terminator) {
    if (checks_ != nullptr && block.merge && block.merge->op() == spv::Op::OpLoopMerge) {
      checks_->Begin(*block.merge);
      checks_->NoteLoop(block.label);
    }
    Begin(terminator);
    const bool selects = block.merge && block.merge->op() == spv::Op::OpSelectionMerge;
    const Next merge = selects ? Next((*block.merge)[1]) : std::nullopt;
    switch (terminator.op()) {
      case spv::Op::OpBranch:
        return terminator[1];
      case spv::Op::OpBranchConditional:
        return TranslateConditional(terminator, merge);
      case spv::Op::OpSwitch:
        return TranslateSwitch(terminator, merge);
      case spv::Op::OpReturn:
        Exit(return_label_);
        return std::nullopt;
      case spv::Op::OpReturnValue:
        Exit(return_label_, context_.Scalars(terminator[1]));
        return std::nullopt;
      default:  // OpUnreachable. To end the invocation is as good as anything, and is safe.
        builder_.Exit(ir::kKernelLabel);
        return std::nullopt;
    }
  }

  Next TranslateConditional(const Instruction& branch, Next merge) {
    const ir::Value condition = context_.Scalar(branch[1]);
    std::vector<Id> targets = {branch[2], branch[3]};
    if (const auto constant = context_.module().ConstantOf(condition)) {
      targets = {targets[*constant != 0 ? 0 : 1]};
    } else if (targets[0] == targets[1]) {
      targets.pop_back();
    }
    if (!merge) {
      // A break or a continue: the other side goes on in this region.
      if (targets.size() == 1) return targets[0];
      merge = targets[exits_.contains(targets[1]) ? 0 : 1];
    }
    ir::Instruction choice =
        targets.size() == 1 ? Open(ir::Op::kBlock, 1) : Open(ir::Op::kIf, 2, {condition});
    const auto interception = Intercept(*merge, choice.label);
    for (size_t i = 0; i < targets.size(); ++i) Fill(choice.regions[i], [&] { Walk(targets[i]); });
    return Close(std::move(choice)) ? merge : std::nullopt;
  }

  Next TranslateSwitch(const Instruction& instruction, Next merge) {
    if (!merge) RefuseInvalid("OpSwitch has no OpSelectionMerge");
    const ir::Value selector = context_.Scalar(instruction[1]);
    ir::Instruction choice = Open(ir::Op::kSwitch, 0, {selector});
    const auto interception = Intercept(*merge, choice.label);
    const std::vector<CaseChain> chains =
        LayOutSwitch(context_, instruction, [&](Id block) { return exits_.contains(block); });
    for (const CaseChain& chain : chains) {
      ir::Region& region = choice.regions.emplace_back();
      if (&chain != &chains.back()) {
        for (const Case& each : chain) {
          region.cases.insert(region.cases.end(), each.values.begin(), each.values.end());
        }
      }
      Fill(region, [&] { TranslateChain(selector, chain); });
    }
    return Close(std::move(choice)) ? merge : std::nullopt;
  }

  // Cases that fall through share a region, in which each runs if control came in at it or before.
  void TranslateChain(ir::Value selector, const CaseChain& chain) {
    const auto any_of = [&](ir::Value earlier, const Case& each) {
      for (const uint64_t value : each.values) {
        const ir::Value literal = builder_.Constant(builder_.TypeOf(selector), value);
        earlier =
            builder_.Emit(ir::Op::kOr, earlier, builder_.Emit(ir::Op::kEq, selector, literal));
      }
      return earlier;
    };
    // From the default on, control came in unless a later case matches.
    const size_t first_default = std::ranges::find_if(chain, &Case::is_default) - chain.begin();
    ir::Values entered(chain.size());
    ir::Value matched = builder_.Bool(false);
    for (size_t i = 0; i < first_default && i + 1 < chain.size(); ++i) {
      entered[i] = matched = any_of(matched, chain[i]);
    }
    matched = builder_.Bool(false);
    for (size_t i = chain.size() - 1; i > first_default; --i) {
      matched = any_of(matched, chain[i]);
      entered[i - 1] = builder_.Not(matched);
    }
    for (size_t i = 0; i + 1 < chain.size(); ++i) {
      ir::Instruction guard = Open(ir::Op::kIf, 2, {entered[i]});
      const auto interception = Intercept(chain[i + 1].block, guard.label);
      Fill(guard.regions[0], [&] { Walk(chain[i].block); });
      Fill(guard.regions[1], [&] { Exit(guard.label); });
      Close(std::move(guard));
    }
    Walk(chain.back().block);
  }

  // Returns false if the callee never returns, which ends the region.
  bool TranslateCall(const Instruction& call) {
    const std::vector<Id>& parameters = context_.binary().FunctionAt(call[3]).parameters;
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (checks_ != nullptr) NameArgument(context_, call[4 + i], parameters[i]);
      context_.Set(parameters[i], context_.Get(call[4 + i]));
    }
    ir::Instruction body = Open(ir::Op::kBlock, 1);
    for (const ir::Value zero : context_.Zeros(context_.Type(call.type()))) {
      body.results.push_back(context_.module().NewValue(builder_.TypeOf(zero)));
    }
    Fill(body.regions[0], [&] { TranslateBody(call[3], body.label); });
    builder_.set_location(body.location);
    context_.Define(call, body.results);
    return Close(std::move(body));
  }

  Pointer PhiVariable(Id phi) {
    const auto [entry, is_new] = phis_.try_emplace(phi);
    if (is_new) {
      const DataType& type = context_.Type(context_.binary().Definition(phi).type());
      entry->second = context_.NewVariable(ir::Space::kPrivate, "phi", type);
    }
    return entry->second;
  }

  Context& context_;
  ir::Builder& builder_;
  Checks* const checks_;
  ConstantArrays constant_arrays_;
  absl::flat_hash_map<Id, ir::Label> exits_;
  absl::flat_hash_set<ir::Label> exited_;  // Open constructs that some exit names.
  absl::flat_hash_map<Id, Pointer> phis_;
  ir::Label return_label_ = ir::kKernelLabel;
  uint32_t depth_ = 0;
};

}  // namespace

void TranslateEntryPoint(Context& context, Id function) {
  Structurizer(context).TranslateBody(function, ir::kKernelLabel);
}

}  // namespace davit::spirv
