#include "compiler/compile.h"

#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/abi_bridge.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "base/status.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/verifier.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/tidy.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/reader.h"
#include "compiler/spirv/support.h"

namespace davit::compiler {
namespace {

// Enough to show what the kernel accesses. Later passes can only find that it accesses less.
void Simplify(ir::Module& module) {
  ir::PromoteVariables(module);
  ir::Fold(module);
  ir::RemoveDeadCode(module);
  // Before values are numbered, so that what fuses depends on each expression as it was written.
  ir::FuseMultiplyAdd(module);
  ir::Tidy(module);
  ir::PromoteAll(module);
}

void Optimize(ir::Module& module, bool unchecked) {
  ir::FindTables(module);
  for (int round = 0; round < ir::kMostRounds && ir::UnrollLoops(module); ++round) {
    ir::NumberValues(module);
    ir::RemoveDeadCode(module);
    ir::PromoteAll(module);
  }
  ir::FindTables(module);
  if (ir::ExpandShortIndices(module)) ir::PromoteAll(module);
  ir::SpeculateBranches(module);
  ir::NarrowByRanges(module);
  ir::Tidy(module);
  ir::ResolveBoundsChecks(module, unchecked);
  ir::RemoveDeadCode(module);
}

void DescribeUse(const ir::Module& module, const ir::ObjectUse& use, Interface::Binding& binding) {
  if (use.read || (use.measured && !use.written)) binding.access |= DAVIT_ACCESS_READ;
  if (use.written) binding.access |= DAVIT_ACCESS_WRITE;
  binding.alignment = use.alignment;
  binding.origin = module.Describe(use.first_use);
}

constexpr uint32_t kNoSlot = UINT32_MAX;

ArrayLengths ArrayLengthsIn(const DavitBindingPlan& plan) {
  ArrayLengths lengths;
  for (uint32_t i = 0; i < plan.binding_count; ++i) {
    CoverBinding(ReadDescriptor(ElementAt(plan.bindings, plan.binding_stride, i)), lengths);
  }
  return lengths;
}

absl::Status ApplyPlan(const DavitBindingPlan& plan, spirv::Program& program) {
  if (!program.interface.unsized_arrays.empty()) {
    return absl::InvalidArgumentError("the plan lacks an array of buffers that the kernel uses");
  }
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> slots;
  for (uint32_t i = 0; i < plan.binding_count; ++i) {
    const DavitBinding binding = ReadDescriptor(ElementAt(plan.bindings, plan.binding_stride, i));
    if (binding.role != DAVIT_ROLE_SHARED) {
      slots.emplace(std::tuple(binding.set, binding.binding, binding.array_index), slots.size());
    } else if (binding.binding < program.workgroup_objects.size()) {
      program.module.objects[program.workgroup_objects[binding.binding]].size.reset();
    } else {
      return absl::InvalidArgumentError("the plan's shared binding is not in the program");
    }
  }
  for (size_t i = 0; i < program.binding_objects.size(); ++i) {
    const Interface::Binding& binding = program.interface.bindings[i];
    const auto slot = slots.find({binding.set, binding.binding, binding.array_index});
    program.module.objects[program.binding_objects[i]].slot =
        slot == slots.end() ? kNoSlot : slot->second;
  }
  return absl::OkStatus();
}

absl::Status CheckMemory(const ir::Module& module) {
  const ir::Effects effects = ir::FindEffects(module);
  for (size_t i = 0; i < module.objects.size(); ++i) {
    const ir::ObjectUse& use = effects.objects[i];
    if (module.objects[i].slot == kNoSlot && (use.accessed() || use.measured)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the kernel uses the buffer \"", module.objects[i].name, "\", which the plan lacks"));
    }
  }
  const uint64_t bytes = ir::LayOut(module, effects, ir::Space::kPrivate).static_bytes;
  if (bytes <= kMaxPrivateBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("each invocation has ", bytes,
                                                   " bytes of private arrays, over the limit of ",
                                                   kMaxPrivateBytes, "; keep them in a buffer"));
}

absl::StatusOr<ir::Module> ReadAndOptimize(const DavitKernel& kernel, const DavitBindingPlan& plan,
                                           uint32_t pipeline_flags, CheckSites* sites) {
  const bool fast_math = (pipeline_flags & DAVIT_PIPELINE_FAST_MATH) != 0;
  DAVIT_ASSIGN_OR_RETURN(spirv::Program program,
                         spirv::Read(kernel, fast_math, ArrayLengthsIn(plan), sites));
  ir::Module& module = program.module;
  DAVIT_RETURN_IF_ERROR(program.compilable);
  DAVIT_RETURN_IF_ERROR(At(module.files[0], ApplyPlan(plan, program)));
  Simplify(module);
  Optimize(module, (pipeline_flags & DAVIT_PIPELINE_UNCHECKED) != 0);
  const std::optional<ir::Module> bare = ir::WithoutChecks(module);
  DAVIT_RETURN_IF_ERROR(At(module.files[0], CheckMemory(bare ? *bare : module)));
  return std::move(module);
}

}  // namespace

absl::StatusOr<Summary> Summarize(DavitBytes spirv) { return spirv::ReadSummary(spirv); }

absl::StatusOr<Interface> Reflect(const DavitKernel& kernel, const ArrayLengths& array_lengths) {
  const DefaultFloatEnvironment environment;
  DAVIT_ASSIGN_OR_RETURN(spirv::Program program,
                         spirv::Read(kernel, /*fast_math=*/false, array_lengths));
  ir::Module& module = program.module;
  Simplify(module);
  const ir::Effects effects = ir::FindEffects(module);
  Interface& interface = program.interface;
  for (size_t i = 0; i < interface.bindings.size(); ++i) {
    DescribeUse(module, effects.objects[program.binding_objects[i]], interface.bindings[i]);
  }
  std::vector<bool> counted(module.objects.size());  // Workgroup blocks share one object.
  for (size_t i = 0; i < interface.workgroup_variables.size(); ++i) {
    const uint32_t object = program.workgroup_objects[i];
    if (!effects.objects[object].accessed() || counted[object]) continue;
    counted[object] = true;
    interface.workgroup_variables[i].bytes = RoundUp(module.objects[object].size.value_or(0), 16);
  }
  return std::move(interface);
}

absl::StatusOr<ir::Module> Compile(const DavitKernel& kernel, const DavitBindingPlan& plan,
                                   uint32_t pipeline_flags) {
  const DefaultFloatEnvironment environment;
  DAVIT_ASSIGN_OR_RETURN(ir::Module module, ReadAndOptimize(kernel, plan, pipeline_flags, nullptr));
  DAVIT_RETURN_IF_ERROR(ir::Verify(module));
  return module;
}

absl::StatusOr<ir::Module> CompileForChecking(const DavitKernel& kernel,
                                              const DavitBindingPlan& plan, uint32_t pipeline_flags,
                                              CheckSites& sites) {
  const DefaultFloatEnvironment environment;
  const uint32_t flags = pipeline_flags & ~uint32_t{DAVIT_PIPELINE_UNCHECKED};
  DAVIT_ASSIGN_OR_RETURN(ir::Module module, ReadAndOptimize(kernel, plan, flags, &sites));
  WeighLoops(module, sites);
  ir::TrackOrigins(module);
  MarkIdleReads(module, sites);
  RenumberSites(module, sites);
  DAVIT_RETURN_IF_ERROR(ir::Verify(module));
  return module;
}

std::vector<const char*> LanguageCapabilities() {
  std::vector<const char*> names;
  for (const spirv::Feature& feature : spirv::Features()) {
    if (feature.device_capability != nullptr) names.push_back(feature.device_capability);
  }
  return names;
}

}  // namespace davit::compiler
