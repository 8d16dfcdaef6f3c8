#include "backends/cuda/ptx/emitter.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "backends/cuda/ptx/access.h"
#include "backends/cuda/ptx/addressing.h"
#include "backends/cuda/ptx/arguments.h"
#include "backends/cuda/ptx/arithmetic.h"
#include "backends/cuda/ptx/control_flow.h"
#include "backends/cuda/ptx/early_start.h"
#include "backends/cuda/ptx/load_order.h"
#include "backends/cuda/ptx/lowering.h"
#include "backends/cuda/ptx/matrix.h"
#include "backends/cuda/ptx/occupancy.h"
#include "backends/cuda/ptx/packed_halves.h"
#include "backends/cuda/ptx/print.h"
#include "backends/cuda/ptx/resident_loop.h"
#include "backends/cuda/ptx/steering.h"
#include "backends/cuda/ptx/subgroup.h"
#include "backends/cuda/ptx/writer.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "base/status.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/tiles.h"

namespace davit::ptx {
namespace {

struct Target {
  uint32_t architecture;
  const char* version;  // The lowest that has it, so that the oldest driver for it will do.
};

constexpr std::array kTargets = std::to_array<Target>({{70, "6.0"},
                                                       {75, "6.3"},
                                                       {80, "7.0"},
                                                       {86, "7.1"},
                                                       {87, "7.4"},
                                                       {89, "7.8"},
                                                       {90, "7.8"},
                                                       {100, "8.6"},
                                                       {103, "8.8"},
                                                       {110, "9.0"},
                                                       {120, "8.7"},
                                                       {121, "8.8"}});

// No architecture allows more. A device's own limits are checked before a pipeline is made, but
// compiling ahead of time has no device.
absl::Status CheckWorkgroupSize(const ir::Module& module) {
  constexpr uint64_t kMostThreads = 1024;
  constexpr uint64_t kMostAlongZ = 64;
  const auto [x, y, z] = module.workgroup_size;
  if (SaturatingMultiply(uint64_t{x} * y, z) > kMostThreads || z > kMostAlongZ) {
    return absl::ResourceExhaustedError(
        absl::StrCat("the workgroup size is ", x, " x ", y, " x ", z, ", but CUDA allows ",
                     kMostThreads, " invocations, and ", kMostAlongZ, " along z"));
  }
  return absl::OkStatus();
}

absl::Status CheckSharedSize(uint64_t shared_bytes) {
  constexpr uint64_t kMostSharedBytes = 227 << 10;
  if (shared_bytes <= kMostSharedBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the kernel has ", shared_bytes,
                                                   " bytes of workgroup memory, but CUDA allows ",
                                                   kMostSharedBytes, " at most"));
}

std::string EntryName(const ir::Module& module) {
  constexpr size_t kLongest = 200;
  std::string name = "davit_" + module.name.substr(0, kLongest);
  std::ranges::replace_if(name, [](char letter) { return !absl::ascii_isalnum(letter); }, '_');
  return name;
}

// By object: the bytes in its widest vector access, or one if it has none.
std::vector<uint32_t> WidestVectors(const ir::Module& module) {
  std::vector<uint32_t> widest(module.objects.size(), 1);
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& each) {
    if (!ir::IsAccess(each.op)) return;
    const uint32_t count = ir::Module::AccessCount(each);
    if (count == 1 && each.access.alignment == 0) return;
    uint32_t& bytes = widest[each.access.object];
    bytes = std::max(bytes, count * ir::BytesOf(module.AccessType(each)));
  });
  return widest;
}

class KernelEmitter {
 public:
  KernelEmitter(const ir::Module& module, uint32_t architecture, uint32_t assumptions,
                Lowering lowering)
      : module_(module),
        assumptions_(assumptions),
        effects_(ir::FindEffects(module)),
        read_only_(ir::FindReadOnlyBuffers(module, effects_, (assumptions & kDisjoint) != 0)),
        pinned_(FindPinnedLoads(module)),
        used_(module.value_count()),
        kernel_{.signature = std::move(lowering.signature)},
        writer_(module, architecture),
        packed_halves_(writer_, std::move(lowering.half_pairs)),
        arguments_(writer_, kernel_.signature),
        addressing_(writer_, arguments_, effects_, (assumptions & kSmall) != 0) {}

  // `source` is of the module before it was lowered.
  absl::StatusOr<Kernel> Run(const Target& target, const ir::Effects& source) {
    DAVIT_RETURN_IF_ERROR(CheckSharedSize(addressing_.shared_bytes()));
    DAVIT_RETURN_IF_ERROR(CheckMatrices(module_, target.architecture));
    Survey();
    ListSlots(source);
    EmitBody(writer_, addressing_, resident(),
             [&](const ir::Instruction& each) { EmitInstruction(each); });
    kernel_.signature.may_start_early = CanStartEarly(target.architecture);
    kernel_.entry = EntryName(module_);
    kernel_.text = Text(target);
    if (addressing_.shared_is_dynamic()) kernel_.dynamic_shared_bytes = addressing_.shared_bytes();
    return std::move(kernel_);
  }

 private:
  bool resident() const { return (assumptions_ & kPlainLaunch) == 0; }

  bool coarsened() const { return kernel_.signature.coarsening.invocations != 0; }

  // Finds what the signature needs before any argument is placed.
  void Survey() {
    Signature& signature = kernel_.signature;
    ir::ForEachInstruction(module_.body, [&](const ir::Instruction& instruction) {
      for (const ir::Value operand : instruction.operands) used_[operand.id] = true;
    });
    for (size_t i = 0; i < module_.objects.size(); ++i) {
      const ir::Object& object = module_.objects[i];
      // The object that ends with the reciprocals is not the kernel's own.
      if (effects_.objects[i].accessed() && object.space == ir::Space::kParameters &&
          object.size != signature.reciprocals.end()) {
        signature.parameter_bytes = static_cast<uint32_t>(object.size.value_or(0));
      }
    }
    signature.argument_bytes = std::max(signature.parameter_bytes, signature.reciprocals.end());
  }

  // A buffer counts even if lowering left no access to it, since that may rest on an assumption.
  void ListSlots(const ir::Effects& source) {
    Signature& signature = kernel_.signature;
    const std::vector<uint32_t> vector_bytes = WidestVectors(module_);
    signature.relies_on = assumptions_ & ~(kAligned | kDisjoint);
    for (size_t i = 0; i < source.objects.size(); ++i) {
      const ir::Object& object = module_.objects[i];
      if (object.space != ir::Space::kBuffer || !source.objects[i].accessed()) continue;
      signature.slots.push_back({.slot = object.slot,
                                 .alignment = vector_bytes[i],
                                 .size_multiple = object.size_multiple,
                                 .written = source.objects[i].written});
      // Overlap matters to read-only loads, and to accesses that merging moved past each other.
      if (!effects_.objects[i].written || vector_bytes[i] > 1) signature.relies_on = assumptions_;
    }
  }

  void EmitPosition(const ir::Instruction& instruction) {
    constexpr std::array kAxes = {".x", ".y", ".z"};
    const auto axis =
        static_cast<uint32_t>(module_.ConstantOf(instruction.operands[0]).value_or(0));
    const std::string result = writer_.Register(instruction.result());
    if (instruction.op == ir::Op::kLocalId) {
      writer_.Write("mov.u32", {result, absl::StrCat("%tid", kAxes[axis])});
    } else if (ir::IsOfUnit(instruction.op)) {
      const char* place = instruction.op == ir::Op::kUnitId ? "%smid" : "%warpid";
      writer_.Write("mov.u32", {result, instruction.op == ir::Op::kUnitCount ? "%nsmid" : place});
    } else if (resident()) {
      const bool is_count = instruction.op == ir::Op::kGroupCount;
      writer_.Write("mov.u32",
                    {result, is_count ? ResidentGroupCount(axis) : ResidentGroupId(axis)});
    } else if (instruction.op == ir::Op::kGroupCount) {
      const bool as_launched = axis == 0 && !coarsened();
      writer_.Write("mov.u32", {result, as_launched ? "%nctaid.x" : arguments_.GroupCount(axis)});
    } else if (instruction.op == ir::Op::kBlockGroups) {
      writer_.Write("mov.u32", {result, arguments_.BlockGroups()});
    } else if (instruction.op == ir::Op::kThreadShare) {
      writer_.Write("mov.u32", {result, arguments_.ThreadShare()});
    } else {
      writer_.Write("mov.u32", {result, absl::StrCat("%ctaid", kAxes[axis])});
      if (axis != 0) writer_.Write("add.u32", {result, result, arguments_.FirstGroup(axis)});
    }
  }

  bool IsReadOnly(const ir::Instruction& load) const {
    if (load.access.scope != ir::Scope::kNone || pinned_.contains(&load)) return false;
    return module_.ObjectOf(load).space == ir::Space::kTable || read_only_[load.access.object];
  }

  void EmitInstruction(const ir::Instruction& instruction) {
    if (ir::IsTileLoad(instruction.op)) return EmitTileLoad(writer_, addressing_, instruction);
    if (ir::IsTileOperation(instruction.op))
      return EmitTileOperation(writer_, instruction, writer_.architecture());
    switch (ir::FormOf(instruction.op)) {
      case ir::Form::kPosition:
        return EmitPosition(instruction);
      case ir::Form::kSize:
        return writer_.Write("mov.u64", {writer_.Register(instruction.result()),
                                         addressing_.Measure(instruction.access)});
      case ir::Form::kLoad:
        return EmitLoad(writer_, addressing_, instruction, IsReadOnly(instruction));
      case ir::Form::kStore:
        return EmitStore(writer_, addressing_, instruction);
      case ir::Form::kAtomic:
        return EmitAtomic(writer_, addressing_, instruction, used_[instruction.result().id]);
      case ir::Form::kOrder:
        return EmitFence(writer_, instruction);
      case ir::Form::kSubgroup:
        return EmitSubgroupOperation(writer_, instruction);
      case ir::Form::kPrint:
        return EmitPrint(writer_, instruction);
      default:
        if (!packed_halves_.Emit(instruction)) EmitArithmetic(writer_, instruction);
    }
  }

  std::string Text(const Target& target) const {
    const uint32_t argument_bytes = kernel_.signature.argument_bytes;
    const bool needs_newer = target.architecture == kFirstWithMatrices && ir::UsesTiles(module_);
    std::string text = absl::StrCat(
        ".version ", needs_newer ? kFirstVersionWithMatrices : target.version, "\n.target sm_",
        target.architecture, "\n.address_size 64\n\n", addressing_.ModuleDeclarations(),
        PrintDeclarations(module_), ".visible .entry ", kernel_.entry, "(");
    std::vector<std::string> parameters;
    const auto declare = [&](const char* name, size_t bytes) {
      parameters.push_back(absl::StrCat(".param .align 8 .b8 ", name, "[", bytes, "]"));
    };
    if (argument_bytes != 0) declare(kArgumentsName, argument_bytes);
    if (resident()) declare(kSteeringName, sizeof(Steering));
    absl::StrAppend(
        &text, absl::StrJoin(parameters, ", "), coarsened() ? ")\n.maxntid " : ")\n.reqntid ",
        absl::StrJoin(module_.workgroup_size, ", "), "\n",
        coarsened() ? "" : RegisterDirective(module_), "{\n", addressing_.KernelDeclarations(),
        CanStartEarly(target.architecture) ? kWaitForPredecessors : "", writer_.Finish(), "}\n");
    return text;
  }

  const ir::Module& module_;
  const uint32_t assumptions_;
  const ir::Effects effects_;
  const std::vector<bool> read_only_;                         // By object.
  const absl::flat_hash_set<const ir::Instruction*> pinned_;  // Loads.
  std::vector<bool> used_;                                    // By value.
  Kernel kernel_;
  Writer writer_;
  PackedHalves packed_halves_;
  Arguments arguments_;
  Addressing addressing_;
};

}  // namespace

absl::StatusOr<Kernel> Emit(const ir::Module& module, uint32_t architecture, uint32_t assumptions) {
  const auto* after = std::ranges::upper_bound(kTargets, architecture, {}, &Target::architecture);
  if (after == kTargets.begin()) {
    return absl::UnimplementedError(absl::StrCat("sm_", architecture,
                                                 " is too old; Davit needs sm_",
                                                 kTargets[0].architecture, " or later"));
  }
  DAVIT_RETURN_IF_ERROR(At(module.files[0], CheckWorkgroupSize(module)));
  const DefaultFloatEnvironment environment;  // Lowering folds constants.
  ir::Module lowered = module;
  const Target& target = *std::prev(after);
  Lowering lowering = LowerForGpu(lowered, target.architecture, assumptions);
  absl::StatusOr<Kernel> kernel =
      KernelEmitter(lowered, target.architecture, assumptions, std::move(lowering))
          .Run(target, ir::FindEffects(module));
  if (!kernel.ok()) return At(module.files[0], kernel.status());
  return kernel;
}

}  // namespace davit::ptx
