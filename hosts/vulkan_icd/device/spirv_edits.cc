#include "hosts/vulkan_icd/device/spirv_edits.h"

#include <algorithm>
#include <cstring>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "hosts/vulkan_icd/failure.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::icd {
namespace {

using spv::Op;

struct Instruction {
  Op op;
  std::span<const uint32_t> operands;
};

// Reads a module that has passed validation, and writes its successor.
class ModuleEditor {
 public:
  explicit ModuleEditor(const Program& program)
      : name_(program.name()), words_(program.code().size / sizeof(uint32_t)) {
    std::memcpy(words_.data(), program.code().data, program.code().size);
    output_.assign(words_.begin(), words_.begin() + kHeaderWords);
    for (auto rest = std::span(words_).subspan(kHeaderWords); !rest.empty();) {
      const uint32_t length = rest[0] >> spv::WordCountShift;
      instructions_.push_back({Op{rest[0] & spv::OpCodeMask}, rest.subspan(1, length - 1)});
      rest = rest.subspan(length);
    }
  }

  const std::vector<Instruction>& instructions() const { return instructions_; }

  // The instruction of kind `op` whose operands start with these, or null.
  const Instruction* Find(Op op, std::initializer_list<uint32_t> start) const {
    const auto found = std::ranges::find_if(instructions_, [&](const Instruction& each) {
      return each.op == op && each.operands.size() >= start.size() &&
             std::ranges::equal(start, each.operands.first(start.size()));
    });
    return found == instructions_.end() ? nullptr : &*found;
  }

  std::optional<uint32_t> Decoration(uint32_t id, spv::Decoration decoration) const {
    const Instruction* found = Find(Op::OpDecorate, {id, static_cast<uint32_t>(decoration)});
    return found == nullptr ? std::nullopt : std::optional(found->operands[2]);
  }

  uint32_t PointeeOf(const Instruction& variable) const {
    const Instruction* pointer = Find(Op::OpTypePointer, {variable.operands[0]});
    return pointer == nullptr ? 0 : pointer->operands[2];
  }

  uint32_t NewId() { return output_[kBoundWord]++; }

  void Emit(const Instruction& instruction) {
    const auto length = static_cast<uint32_t>(instruction.operands.size() + 1);
    output_.push_back(length << spv::WordCountShift | static_cast<uint32_t>(instruction.op));
    output_.insert(output_.end(), instruction.operands.begin(), instruction.operands.end());
  }
  void Emit(Op op, std::initializer_list<uint32_t> operands) { Emit({op, operands}); }

  uint32_t EmitConstant(uint32_t type, uint32_t value) {
    const uint32_t id = NewId();
    Emit(Op::OpConstant, {type, id, value});
    return id;
  }

  Program Finish() const { return Program::from_spirv(output_, name_); }

 private:
  static constexpr size_t kHeaderWords = 5;
  static constexpr size_t kBoundWord = 3;

  std::string name_;
  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::vector<uint32_t> output_;
};

// By the id of the array's type. Variables that share one get the longest of their lengths.
std::map<uint32_t, uint32_t> FindArrayLengths(const ModuleEditor& module,
                                              const PipelineLayout& layout) {
  std::map<uint32_t, uint32_t> lengths;
  for (const Instruction& each : module.instructions()) {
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

bool IsUint32Type(const Instruction& instruction) {
  return instruction.op == Op::OpTypeInt && instruction.operands[1] == 32 &&
         instruction.operands[2] == 0;
}

// Adds a constant to whatever is loaded from the two built-in variables that count workgroups.
class WorkgroupShifter {
 public:
  WorkgroupShifter(ModuleEditor& module, const std::array<uint32_t, 3>& workgroups,
                   const std::array<uint32_t, 3>& invocations)
      : module_(module), workgroups_(workgroups), invocations_(invocations) {}

  void Rewrite(const Instruction& instruction) {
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

  void AddVariable(const Instruction& variable) {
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
  for (const Instruction& each : module.instructions()) {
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
  for (const Instruction& each : module.instructions()) shifter.Rewrite(each);
  return module.Finish();
}

}  // namespace davit::icd
