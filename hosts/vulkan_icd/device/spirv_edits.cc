#include "hosts/vulkan_icd/device/spirv_edits.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "hosts/vulkan_icd/device/raw_module.h"
#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

using spv::Op;

// Reads a module that has passed validation, and writes its successor.
class ModuleEditor {
 public:
  explicit ModuleEditor(const Program& program)
      : name_(program.name()),
        output_({static_cast<const char*>(program.code().data), program.code().size}),
        instructions_(std::exchange(output_.instructions, {})) {}

  const std::vector<RawInstruction>& instructions() const { return instructions_; }

  // The instruction of kind `op` whose operands start with these, or null.
  const RawInstruction* Find(Op op, std::initializer_list<uint32_t> start) const {
    const auto found = std::ranges::find_if(instructions_, [&](const RawInstruction& each) {
      return each.op == op && each.operands.size() >= start.size() &&
             std::equal(start.begin(), start.end(), each.operands.begin());
    });
    return found == instructions_.end() ? nullptr : &*found;
  }

  std::optional<uint32_t> Decoration(uint32_t id, spv::Decoration decoration) const {
    const RawInstruction* found = Find(Op::OpDecorate, {id, static_cast<uint32_t>(decoration)});
    return found == nullptr ? std::nullopt : std::optional(found->operands[2]);
  }

  uint32_t PointeeOf(const RawInstruction& variable) const {
    const RawInstruction* pointer = Find(Op::OpTypePointer, {variable.operands[0]});
    return pointer == nullptr ? 0 : pointer->operands[2];
  }

  uint32_t NewId() { return output_.NewId(); }

  void Emit(const RawInstruction& instruction) { output_.instructions.push_back(instruction); }
  void Emit(Op op, std::initializer_list<uint32_t> operands) { Emit({op, operands}); }

  uint32_t EmitConstant(uint32_t type, uint32_t value) {
    const uint32_t id = NewId();
    Emit(Op::OpConstant, {type, id, value});
    return id;
  }

  Program Finish() const { return Program::from_spirv(output_.Words(), name_); }

 private:
  std::string name_;
  RawModule output_;
  std::vector<RawInstruction> instructions_;
};

// By the id of the array's type. Variables that share one get the longest of their lengths.
std::map<uint32_t, uint32_t> FindArrayLengths(const ModuleEditor& module,
                                              const PipelineLayout& layout) {
  std::map<uint32_t, uint32_t> lengths;
  for (const RawInstruction& each : module.instructions()) {
    if (each.op == Op::OpFunction) break;
    if (each.op != Op::OpVariable) continue;
    const uint32_t type = module.PointeeOf(each);
    if (module.Find(Op::OpTypeRuntimeArray, {type}) == nullptr) continue;
    const auto set = module.Decoration(each.operands[1], spv::Decoration::DescriptorSet);
    const auto number = module.Decoration(each.operands[1], spv::Decoration::Binding);
    const SetLayout::Binding* binding = set && number ? layout.Find(*set, *number) : nullptr;
    lengths[type] = std::max({lengths[type], binding == nullptr ? 0 : binding->count, 1U});
  }
  return lengths;
}

bool IsUint32Type(const RawInstruction& instruction) {
  return instruction.op == Op::OpTypeInt && instruction.operands[1] == 32 &&
         instruction.operands[2] == 0;
}

// Adds a constant to whatever is loaded from the two built-in variables that count workgroups.
class WorkgroupShifter {
 public:
  WorkgroupShifter(ModuleEditor& module, const std::array<uint32_t, 3>& workgroups,
                   const std::array<uint32_t, 3>& invocations)
      : module_(module), workgroups_(workgroups), invocations_(invocations) {}

  void Rewrite(const RawInstruction& instruction) {
    const std::span<const uint32_t> operands = instruction.operands;
    switch (instruction.op) {
      case Op::OpVariable:
        module_.Emit(instruction);
        return AddVariable(instruction);
      case Op::OpAccessChain:
      case Op::OpInBoundsAccessChain:
      case Op::OpCopyObject:
        if (const auto base = pointers_.find(operands[2]); base != pointers_.end()) {
          pointers_[operands[1]] = {base->second.shift,
                                    operands.size() > 3 ? operands[3] : base->second.component};
        }
        break;
      case Op::OpLoad:
        if (pointers_.contains(operands[2]))
          return ShiftLoad(operands[0], operands[1], operands[2]);
        break;
      case Op::OpCopyMemory:
        if (!pointers_.contains(operands[1])) break;
        throw Failure(VK_ERROR_FEATURE_NOT_PRESENT,
                      "a base is not supported for a shader that takes its ids by OpCopyMemory");
      default:
        break;
    }
    module_.Emit(instruction);
  }

 private:
  struct Pointer {
    uint32_t shift = 0;      // The id of a constant vector.
    uint32_t component = 0;  // The id of an index, or zero for the whole vector.
  };

  void AddVariable(const RawInstruction& variable) {
    if (spv::StorageClass{variable.operands[2]} != spv::StorageClass::Input) return;
    const auto meaning = module_.Decoration(variable.operands[1], spv::Decoration::BuiltIn);
    const bool is_workgroup = meaning == static_cast<uint32_t>(spv::BuiltIn::WorkgroupId);
    if (!is_workgroup && meaning != static_cast<uint32_t>(spv::BuiltIn::GlobalInvocationId)) return;
    const uint32_t vector = module_.PointeeOf(variable);
    const uint32_t scalar = module_.Find(Op::OpTypeVector, {vector})->operands[1];
    std::array<uint32_t, 3> parts = is_workgroup ? workgroups_ : invocations_;
    for (uint32_t& part : parts) part = module_.EmitConstant(scalar, part);
    const uint32_t shift = module_.NewId();
    module_.Emit(Op::OpConstantComposite, {vector, shift, parts[0], parts[1], parts[2]});
    pointers_[variable.operands[1]] = {.shift = shift};
  }

  void ShiftLoad(uint32_t type, uint32_t result, uint32_t pointer) {
    const Pointer& source = pointers_.at(pointer);
    const uint32_t loaded = module_.NewId();
    module_.Emit(Op::OpLoad, {type, loaded, pointer});
    uint32_t shift = source.shift;
    if (source.component != 0) {
      shift = module_.NewId();
      module_.Emit(Op::OpVectorExtractDynamic, {type, shift, source.shift, source.component});
    }
    module_.Emit(Op::OpIAdd, {type, result, loaded, shift});
  }

  ModuleEditor& module_;
  std::array<uint32_t, 3> workgroups_;
  std::array<uint32_t, 3> invocations_;
  std::map<uint32_t, Pointer> pointers_;
};

}  // namespace

Program SizeBufferArrays(const Program& program, const PipelineLayout& layout) {
  ModuleEditor module(program);
  const auto capability = static_cast<uint32_t>(spv::Capability::RuntimeDescriptorArray);
  if (module.Find(Op::OpCapability, {capability}) == nullptr) return program;
  const std::map<uint32_t, uint32_t> lengths = FindArrayLengths(module, layout);
  // The type of the lengths may be declared only once, and must come before the first of them.
  const auto declared = std::ranges::find_if(module.instructions(), IsUint32Type);
  const uint32_t uint32 =
      declared == module.instructions().end() ? module.NewId() : declared->operands[0];
  bool has_uint32 = false;
  for (const RawInstruction& each : module.instructions()) {
    const bool is_sized = each.op == Op::OpTypeRuntimeArray && lengths.contains(each.operands[0]);
    if ((is_sized || IsUint32Type(each)) && !std::exchange(has_uint32, true)) {
      module.Emit(Op::OpTypeInt, {uint32, 32, 0});
    }
    if (is_sized) {
      const uint32_t length = module.EmitConstant(uint32, lengths.at(each.operands[0]));
      module.Emit(Op::OpTypeArray, {each.operands[0], each.operands[1], length});
    } else if (!IsUint32Type(each)) {
      module.Emit(each);
    }
  }
  return module.Finish();
}

Program ShiftWorkgroups(const Program& program, const std::array<uint32_t, 3>& base,
                        const std::array<uint32_t, 3>& workgroup_size) {
  ModuleEditor module(program);
  WorkgroupShifter shifter(
      module, base,
      {base[0] * workgroup_size[0], base[1] * workgroup_size[1], base[2] * workgroup_size[2]});
  for (const RawInstruction& each : module.instructions()) shifter.Rewrite(each);
  return module.Finish();
}

}  // namespace davit::icd
