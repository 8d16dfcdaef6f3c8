#include "compiler/spirv/binary.h"

#include <algorithm>
#include <cstring>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "compiler/program_limits.h"
#include "compiler/spirv/names.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

constexpr size_t kHeaderWords = 5;

[[noreturn]] void RefuseShort(spv::Op op) {
  RefuseInvalid(absl::StrCat(NameOf(op), " has too few operands"));
}

bool EndsBlock(spv::Op op) {
  switch (op) {
    case spv::Op::OpBranch:
    case spv::Op::OpBranchConditional:
    case spv::Op::OpSwitch:
    case spv::Op::OpReturn:
    case spv::Op::OpReturnValue:
    case spv::Op::OpUnreachable:
      return true;
    default:
      return false;
  }
}

// Zero if it has no result.
size_t ResultWordOf(spv::Op op) {
  if (op == kOpTypeCooperativeMatrix) return 1;
  if (IsReplicatedConstant(op) || op == kOpCompositeConstructReplicate ||
      op == kOpCooperativeMatrixLoad || op == kOpCooperativeMatrixMulAdd ||
      op == kOpCooperativeMatrixLength) {
    return 2;
  }
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(op, &has_result, &has_type);
  if (!has_result) return 0;
  return has_type ? 2 : 1;
}

void AddToBlock(Block& block, const Instruction& instruction) {
  const spv::Op op = instruction.op();
  if (block.terminator) return;                 // Line information between blocks.
  if (op == kOpExtInstWithForwardRefs) return;  // Only ever non-semantic.
  if (op == spv::Op::OpLoopMerge || op == spv::Op::OpSelectionMerge) {
    block.merge = instruction;
  } else if (EndsBlock(op)) {
    block.terminator = instruction;
  } else {
    block.body.push_back(instruction);
  }
}

template <typename Map>
const auto& FindId(const Map& map, Id id, const char* kind) {
  const auto found = map.find(id);
  if (found == map.end()) RefuseInvalid(absl::StrCat("%", id, " is not ", kind));
  return found->second;
}

}  // namespace

uint32_t Instruction::operator[](size_t word) const {
  if (word >= size()) RefuseShort(op());
  return words_[word];
}

absl::Span<const uint32_t> Instruction::From(size_t word) const {
  if (word > size()) RefuseShort(op());
  return words_.subspan(word);
}

std::string Instruction::StringAt(size_t word) const {
  const absl::Span<const uint32_t> words = From(word);
  const char* text = reinterpret_cast<const char*>(words.data());
  return {text, strnlen(text, words.size() * sizeof(uint32_t))};
}

Binary::Binary(DavitBytes code) {
  if (code.size > compiler::kMaxProgramBytes) {
    RefuseOverLimit("the program's size in bytes", compiler::kMaxProgramBytes);
  }
  words_.resize(code.size / sizeof(uint32_t));
  if (words_.size() < kHeaderWords) RefuseInvalid("the SPIR-V header is cut short");
  std::memcpy(words_.data(), code.data, words_.size() * sizeof(uint32_t));
  if (words_[0] != spv::MagicNumber) RefuseInvalid("this is not SPIR-V");

  Function* function = nullptr;
  Block* block = nullptr;
  for (size_t start = kHeaderWords; start < words_.size();) {
    const size_t count = words_[start] >> spv::WordCountShift;
    if (count == 0 || count > words_.size() - start) {
      RefuseInvalid(absl::StrCat("the instruction at word ", start, " is cut short"));
    }
    const Instruction instruction(absl::MakeConstSpan(&words_[start], count));
    start += count;

    const spv::Op op = instruction.op();
    if (const size_t word = ResultWordOf(op)) definitions_.emplace(instruction[word], instruction);

    if (op == spv::Op::OpFunction) {
      function = &functions_[instruction.result()];
      function_starts_.emplace_back(instruction.From(0).data(), instruction.result());
      block = nullptr;
    } else if (function == nullptr) {
      IndexGlobal(instruction);
    } else if (op == spv::Op::OpFunctionParameter) {
      function->parameters.push_back(instruction.result());
    } else if (op == spv::Op::OpLabel) {
      block = &blocks_[instruction[1]];
      block->label = instruction[1];
      function->blocks.push_back(block->label);
    } else if (block != nullptr) {
      AddToBlock(*block, instruction);
    }
  }
  IndexPhis();
}

void Binary::IndexGlobal(const Instruction& instruction) {
  const auto decorate = [&](uint32_t member, size_t word) {
    const uint32_t operand = word + 1 < instruction.size() ? instruction[word + 1] : 0;
    decorations_[{instruction[1], member}].emplace_back(
        static_cast<spv::Decoration>(instruction[word]), operand);
  };
  switch (instruction.op()) {
    case spv::Op::OpName:
      names_[{instruction[1], kWhole}] = instruction.StringAt(2);
      break;
    case spv::Op::OpMemberName:
      names_[{instruction[1], instruction[2]}] = instruction.StringAt(3);
      break;
    case spv::Op::OpDecorate:
      decorate(kWhole, 2);
      break;
    case spv::Op::OpMemberDecorate:
      decorate(instruction[2], 3);
      break;
    case spv::Op::OpGroupDecorate:
    case spv::Op::OpGroupMemberDecorate:
      ApplyGroup(instruction);
      break;
    case spv::Op::OpEntryPoint:
      ++entry_point_count_;
      if (static_cast<spv::ExecutionModel>(instruction[1]) == spv::ExecutionModel::GLCompute) {
        compute_entry_points_.push_back({instruction.StringAt(3), instruction[2]});
      }
      break;
    default:
      globals_.push_back(instruction);
  }
}

void Binary::ApplyGroup(const Instruction& instruction) {
  const auto group = decorations_[{instruction[1], kWhole}];  // A copy: the map may move.
  const bool on_members = instruction.op() == spv::Op::OpGroupMemberDecorate;
  for (size_t word = 2; word < instruction.size(); word += on_members ? 2 : 1) {
    auto& target = decorations_[{instruction[word], on_members ? instruction[word + 1] : kWhole}];
    target.insert(target.end(), group.begin(), group.end());
  }
}

void Binary::IndexPhis() {
  // Through the functions' lists, because the order of a hash table differs from run to run.
  for (const auto& [id, function] : functions_) {
    for (const Id label : function.blocks) {
      for (const Instruction& phi : BlockAt(label).body) {
        if (phi.op() != spv::Op::OpPhi) continue;
        for (size_t word = 3; word + 1 < phi.size(); word += 2) {
          const auto parent = blocks_.find(phi[word + 1]);
          if (parent == blocks_.end()) RefuseInvalid("OpPhi names a parent that is not a block");
          parent->second.phi_inputs.emplace_back(phi.result(), phi[word]);
        }
      }
    }
  }
}

const Instruction& Binary::Definition(Id id) const { return FindId(definitions_, id, "defined"); }
const Function& Binary::FunctionAt(Id id) const { return FindId(functions_, id, "a function"); }
const Block& Binary::BlockAt(Id label) const { return FindId(blocks_, label, "a block"); }

std::string Binary::Describe(const Instruction& instruction) const {
  const uint32_t* start = instruction.From(0).data();
  const size_t result = ResultWordOf(instruction.op());
  // A place is as `spirv-dis --offsets` gives it.
  std::string text = result != 0
                         ? absl::StrCat("%", instruction[result], " = ", NameOf(instruction.op()))
                         : absl::StrCat(NameOf(instruction.op()), " at byte 0x",
                                        absl::Hex((start - words_.data()) * sizeof(uint32_t)));
  const auto after = std::ranges::partition_point(
      function_starts_, [&](const auto& function) { return function.first < start; });
  if (after == function_starts_.begin()) return text;
  const Id function = std::prev(after)->second;
  const std::string name = Name(function);
  // glslang adds the types of the parameters.
  absl::StrAppend(&text, " in ",
                  name.empty() ? absl::StrCat("%", function) : name.substr(0, name.find('(')));
  return text;
}

std::string Binary::Name(Id id, uint32_t member) const {
  const auto found = names_.find(std::pair(id, member));
  return found == names_.end() ? "" : found->second;
}

std::optional<uint32_t> Binary::Decoration(Id id, spv::Decoration kind, uint32_t member) const {
  const auto found = decorations_.find(std::pair(id, member));
  if (found == decorations_.end()) return std::nullopt;
  for (const auto& [decoration, operand] : found->second) {
    if (decoration == kind) return operand;
  }
  return std::nullopt;
}

}  // namespace davit::spirv
