#include "hosts/vulkan_icd/device/spirv_repairs.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "hosts/vulkan_icd/device/raw_module.h"

namespace davit::icd {
namespace {

using spv::Op;

// Nothing here has passed validation. Operands are read by `at`, whose failure ends the repair.

bool UsesSubgroups(const RawInstruction& each) {
  if (each.op == Op::OpDecorate && each.Has(1, spv::Decoration::BuiltIn)) {
    const spv::BuiltIn meaning{each.operands.at(2)};
    return meaning >= spv::BuiltIn::SubgroupSize &&
           meaning <= spv::BuiltIn::SubgroupLocalInvocationId;
  }
  return each.op >= Op::OpGroupNonUniformElect && each.op <= Op::OpGroupNonUniformQuadSwap;
}

bool IsAtomic(const RawInstruction& each) {
  return each.op >= Op::OpAtomicLoad && each.op <= Op::OpAtomicXor;
}

bool IsInt64Type(const RawInstruction& each) {
  return each.op == Op::OpTypeInt && each.operands.at(1) == 64;
}

// To declare one twice, or one that is not used, is valid.
void DeclareCapabilities(RawModule& module) {
  std::vector<RawInstruction>& all = module.instructions;
  const auto declare = [&](spv::Capability capability) {
    all.insert(all.begin(), {Op::OpCapability, {static_cast<uint32_t>(capability)}});
  };
  using enum spv::Capability;
  if (std::ranges::any_of(all, IsAtomic) && std::ranges::any_of(all, IsInt64Type)) {
    declare(Int64Atomics);
  }
  if (std::ranges::none_of(all, UsesSubgroups)) return;
  for (const spv::Capability each :
       {GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot,
        GroupNonUniformShuffle, GroupNonUniformShuffleRelative, GroupNonUniformQuad}) {
    declare(each);
  }
}

// Gives memory that may have no explicit layout undecorated twins of its types. Values keep their
// types, since buffers may share them, so a load or a store of a whole aggregate converts.
class LayoutRemover {
 public:
  explicit LayoutRemover(RawModule& module) : module_(module) {}

  void Run() {
    const std::vector<RawInstruction> given = std::move(module_.instructions);
    module_.instructions.clear();
    FindLaidOutTypes(given);
    ChooseTwins(given);
    for (const RawInstruction& each : given) Rewrite(each);
  }

 private:
  // The types of an aggregate's members or elements.
  static std::span<const uint32_t> PartsOf(const RawInstruction& type) {
    if (type.op == Op::OpTypeArray) return {&type.operands.at(1), 1};
    if (type.op != Op::OpTypeStruct || type.operands.empty()) return {};
    return std::span(type.operands).subspan(1);
  }

  bool IsPlainPointerType(const RawInstruction& type) const {
    if (type.op != Op::OpTypePointer) return false;
    if (type.Has(1, spv::StorageClass::Workgroup)) return !workgroups_have_layouts_;
    return module_.version() >= 0x10500 &&
           (type.Has(1, spv::StorageClass::Function) || type.Has(1, spv::StorageClass::Private));
  }

  uint32_t TwinOr(uint32_t id) const { return twins_.contains(id) ? twins_.at(id) : id; }

  void FindLaidOutTypes(const std::vector<RawInstruction>& given) {
    const auto is_laid_out = [&](uint32_t type) { return laid_out_.contains(type); };
    for (const RawInstruction& each : given) {
      workgroups_have_layouts_ |= each.op == Op::OpCapability &&
                                  each.Has(0, spv::Capability::WorkgroupMemoryExplicitLayoutKHR);
      if ((each.op == Op::OpDecorate && each.Has(1, spv::Decoration::ArrayStride)) ||
          (each.op == Op::OpMemberDecorate && each.Has(2, spv::Decoration::Offset)) ||
          std::ranges::any_of(PartsOf(each), is_laid_out)) {
        laid_out_.insert(each.operands.at(0));
      }
    }
  }

  // A type comes before its uses, so one walk backwards reaches every part.
  void ChooseTwins(const std::vector<RawInstruction>& given) {
    std::set<uint32_t> wanted;
    for (const RawInstruction& each : std::views::reverse(given)) {
      if (IsPlainPointerType(each)) wanted.insert(each.operands.at(2));
      const std::span<const uint32_t> parts = PartsOf(each);
      if (parts.empty()) continue;
      const uint32_t type = each.operands[0];
      if (!wanted.contains(type) || !laid_out_.contains(type)) continue;
      twins_[type] = module_.NewId();
      aggregates_.emplace(type, each);
      wanted.insert(parts.begin(), parts.end());
    }
  }

  void Rewrite(RawInstruction each) {
    std::vector<uint32_t>& operands = each.operands;
    switch (each.op) {
      case Op::OpConstant:
        constants_[operands.at(1)] = operands.at(2);
        break;
      case Op::OpConstantNull:
      case Op::OpConstantComposite:
      case Op::OpSpecConstantComposite:
        if (twins_.contains(operands.at(0))) twins_[operands.at(1)] = module_.NewId();
        [[fallthrough]];
      case Op::OpTypeArray:
      case Op::OpTypeStruct:
        if (!twins_.contains(operands.at(0))) break;
        module_.instructions.push_back(each);
        for (uint32_t& id : operands) id = TwinOr(id);
        break;
      case Op::OpTypePointer:
        if (!IsPlainPointerType(each) || !twins_.contains(operands.at(2))) break;
        pointees_[operands[0]] = operands[2];
        operands[2] = TwinOr(operands[2]);
        break;
      case Op::OpVariable:
        if (operands.size() > 3 && pointees_.contains(operands[0]))
          operands[3] = TwinOr(operands[3]);
        [[fallthrough]];
      case Op::OpAccessChain:
      case Op::OpInBoundsAccessChain:
      case Op::OpFunctionParameter:
      case Op::OpCopyObject:
        if (pointees_.contains(operands.at(0))) pointees_[operands.at(1)] = pointees_[operands[0]];
        break;
      case Op::OpLoad:
        if (pointees_.contains(operands.at(2))) return LoadAndConvert(each);
        break;
      case Op::OpStore:
        if (!pointees_.contains(operands.at(0))) break;
        operands.at(1) =
            Convert(pointees_[operands[0]], /*to_twin=*/true, module_.NewId(), operands.at(1));
        break;
      default:
        break;
    }
    module_.instructions.push_back(std::move(each));
  }

  void LoadAndConvert(const RawInstruction& load) {
    RawInstruction plain = load;
    plain.operands[0] = TwinOr(load.operands[0]);
    plain.operands[1] = module_.NewId();
    module_.instructions.push_back(plain);
    Convert(load.operands[0], /*to_twin=*/false, load.operands[1], plain.operands[1]);
  }

  // Between `type` and its twin. Before SPIR-V 1.4 that goes part by part.
  uint32_t Convert(uint32_t type, bool to_twin, uint32_t result, uint32_t value, int depth = 0) {
    if (depth > kDeepestType || module_.instructions.size() > kMostInstructions) {
      throw std::out_of_range("too large");
    }
    RawInstruction whole = {Op::OpCopyLogical, {to_twin ? TwinOr(type) : type, result, value}};
    if (module_.version() < 0x10400) {
      whole.op = Op::OpCompositeConstruct;
      whole.operands.pop_back();
      const RawInstruction& aggregate = aggregates_.at(type);
      const std::span<const uint32_t> parts = PartsOf(aggregate);
      const bool is_array = aggregate.op == Op::OpTypeArray;
      const size_t count = is_array ? constants_.at(aggregate.operands.at(2)) : parts.size();
      if (count > kMostParts) throw std::out_of_range("too large");
      for (uint32_t index = 0; index < count; ++index) {
        const uint32_t part_type = parts[is_array ? 0 : index];
        uint32_t part = module_.NewId();
        module_.instructions.push_back(
            {Op::OpCompositeExtract,
             {to_twin ? part_type : TwinOr(part_type), part, value, index}});
        if (twins_.contains(part_type)) {
          part = Convert(part_type, to_twin, module_.NewId(), part, depth + 1);
        }
        whole.operands.push_back(part);
      }
    }
    module_.instructions.push_back(std::move(whole));
    return result;
  }

  static constexpr int kDeepestType = 256;
  static constexpr size_t kMostInstructions = 1 << 20;
  static constexpr size_t kMostParts = 65532;  // What one instruction can hold.

  RawModule& module_;
  bool workgroups_have_layouts_ = false;
  std::set<uint32_t> laid_out_;
  std::map<uint32_t, uint32_t> twins_;     // Of types, and of their constants.
  std::map<uint32_t, uint32_t> pointees_;  // The type whose twin a pointer, or its type, leads to.
  std::map<uint32_t, uint32_t> constants_;
  std::map<uint32_t, RawInstruction> aggregates_;  // Those that have twins.
};

std::optional<Program> Repaired(std::string_view code, const std::string& name) {
  try {
    RawModule module(code);
    DeclareCapabilities(module);
    LayoutRemover(module).Run();
    return Program::from_spirv(module.Words(), name);
  } catch (const std::out_of_range&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Program ReadModule(std::string_view code, const std::string& name) {
  try {
    return Program::from_spirv({code.data(), code.size()}, name);
  } catch (const Error&) {
    if (std::optional<Program> repaired = Repaired(code, name)) return *std::move(repaired);
    throw;
  }
}

}  // namespace davit::icd
