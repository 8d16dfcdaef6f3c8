// Edits SPIR-V by instruction and operand, with SPIRV-Tools' parser to say what each word is.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/spirv_fuzzer.h"
#include "spirv-tools/libspirv.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::fuzz {
namespace {

struct ParsedInstruction {
  spv::Op op() const { return static_cast<spv::Op>(words[0] & spv::OpCodeMask); }

  std::vector<uint32_t> words;
  uint32_t type = 0;
  uint32_t result = 0;
  std::vector<size_t> ids;       // Positions in `words`, without the type and the result.
  std::vector<size_t> literals;  // Numbers and enumerants.
};

// Runs of opcodes, first and last, whose members mostly take the same operands.
constexpr auto kOpcodeFamilies = std::to_array<std::pair<spv::Op, spv::Op>>({
    {spv::Op::OpConstantTrue, spv::Op::OpConstantFalse},
    {spv::Op::OpConvertFToU, spv::Op::OpQuantizeToF16},
    {spv::Op::OpIAdd, spv::Op::OpFMod},
    {spv::Op::OpIAddCarry, spv::Op::OpSMulExtended},
    {spv::Op::OpAny, spv::Op::OpIsInf},
    {spv::Op::OpLogicalEqual, spv::Op::OpLogicalAnd},
    {spv::Op::OpIEqual, spv::Op::OpSLessThanEqual},
    {spv::Op::OpFOrdEqual, spv::Op::OpFUnordGreaterThanEqual},
    {spv::Op::OpShiftRightLogical, spv::Op::OpBitwiseAnd},
    {spv::Op::OpAtomicIAdd, spv::Op::OpAtomicXor},
    {spv::Op::OpGroupNonUniformShuffle, spv::Op::OpGroupNonUniformShuffleDown},
    {spv::Op::OpGroupNonUniformIAdd, spv::Op::OpGroupNonUniformLogicalXor},
});

class ModuleEditor {
 public:
  explicit ModuleEditor(uint32_t seed) : random_(seed) {}

  bool Read(const std::string& input) {
    std::vector<uint32_t> words(input.size() / sizeof(uint32_t));
    if (words.size() <= header_.size()) return false;
    std::memcpy(words.data(), input.data(), words.size() * sizeof(uint32_t));
    std::copy_n(words.begin(), header_.size(), header_.begin());
    static const std::unique_ptr<spv_context_t, void (*)(spv_context)> kContext(
        spvContextCreate(SPV_ENV_UNIVERSAL_1_6), spvContextDestroy);
    return words[0] == spv::MagicNumber &&
           spvBinaryParse(kContext.get(), this, words.data(), words.size(), nullptr, Take,
                          nullptr) == SPV_SUCCESS;
  }

  std::string Write() const {
    std::vector<uint32_t> words(header_.begin(), header_.end());
    for (const ParsedInstruction& each : code_) {
      words.insert(words.end(), each.words.begin(), each.words.end());
    }
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
  }

  void Edit() {
    static constexpr std::array kEdits = {&ModuleEditor::ReplaceId,    &ModuleEditor::ReplaceId,
                                          &ModuleEditor::ChangeOpcode, &ModuleEditor::ChangeLiteral,
                                          &ModuleEditor::Duplicate,    &ModuleEditor::Remove,
                                          &ModuleEditor::SwapIds,      &ModuleEditor::Leave};
    if (Below(4) == 0) header_[kChoicesWord] = random_();
    const auto edit = kEdits[Below(kEdits.size())];
    constexpr int kMostTries = 64;
    for (int tries = 0; tries < kMostTries; ++tries) {
      const size_t at = Below(code_.size());
      const spv::Op op = code_[at].op();
      const bool is_debug = op == spv::Op::OpLine || op == spv::Op::OpName;
      if (!is_debug && (this->*edit)(at)) return;
    }
  }

 private:
  static spv_result_t Take(void* editor, const spv_parsed_instruction_t* parsed) {
    ModuleEditor& self = *static_cast<ModuleEditor*>(editor);
    ParsedInstruction& each = self.code_.emplace_back();
    each.words.assign(parsed->words, parsed->words + parsed->num_words);
    each.type = parsed->type_id;
    each.result = parsed->result_id;
    for (size_t i = 0; i < parsed->num_operands; ++i) {
      const spv_parsed_operand_t& operand = parsed->operands[i];
      const spv_operand_type_t type = operand.type;
      if (type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_SCOPE_ID ||
          type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID) {
        each.ids.push_back(operand.offset);
      } else if (type != SPV_OPERAND_TYPE_TYPE_ID && type != SPV_OPERAND_TYPE_RESULT_ID &&
                 type != SPV_OPERAND_TYPE_LITERAL_STRING) {
        each.literals.push_back(operand.offset + operand.num_words - 1);
      }
    }
    self.kinds_[each.result] = {each.type, each.type == 0 ? each.op() : spv::Op::OpNop};
    return SPV_SUCCESS;
  }

  size_t Below(size_t count) { return random_() % count; }

  // With another of its kind: a value of the same type that is global or earlier in the block, or
  // any other label.
  bool ReplaceId(size_t at) {
    ParsedInstruction& user = code_[at];
    if (user.ids.empty()) return false;
    uint32_t& id = user.words[user.ids[Below(user.ids.size())]];
    const auto kind = kinds_[id];
    const bool is_label = kind.second == spv::Op::OpLabel;
    std::vector<uint32_t> choices;
    size_t lasting = 0;  // Those that are global or in the first block.
    size_t blocks = 0;
    for (size_t i = 0; i < (is_label ? code_.size() : at); ++i) {
      const ParsedInstruction& each = code_[i];
      if (each.op() == spv::Op::OpLabel && !is_label && ++blocks > 1) choices.resize(lasting);
      if (each.result != 0 && each.result != id && kinds_[each.result] == kind) {
        choices.push_back(each.result);
      }
      if (blocks <= 1) lasting = choices.size();
    }
    if (choices.empty()) return false;
    id = choices[Below(choices.size())];
    return true;
  }

  bool ChangeOpcode(size_t at) {
    const auto op = static_cast<uint32_t>(code_[at].op());
    for (const auto& [first, last] : kOpcodeFamilies) {
      const auto start = static_cast<uint32_t>(first);
      const uint32_t count = static_cast<uint32_t>(last) - start + 1;
      if (op - start >= count) continue;
      code_[at].words[0] += start + Below(count) - op;
      return true;
    }
    return false;
  }

  bool ChangeLiteral(size_t at) {
    static constexpr auto kEdges = std::to_array<uint32_t>(
        {0, 1, 2, 4, 16, 31, 32, 64, 0x10000, 0x7f800000, 0x7fffffff, 0x80000000, 0xffffffff});
    ParsedInstruction& each = code_[at];
    if (each.literals.empty()) return false;
    uint32_t& word = each.words[each.literals[Below(each.literals.size())]];
    const auto near = static_cast<uint32_t>(word + Below(9) - 4);
    const std::array choices = {kEdges[Below(kEdges.size())], near, word * 2};
    word = choices[Below(choices.size())];
    return true;
  }

  bool Duplicate(size_t at) {
    ParsedInstruction copy = code_[at];
    if (copy.type == 0 && copy.op() != spv::Op::OpStore) return false;
    if (copy.type != 0) {
      constexpr size_t kBoundWord = 3;
      copy.result = copy.words[2] = header_[kBoundWord]++;
      kinds_[copy.result] = {copy.type, spv::Op::OpNop};
    }
    code_.insert(code_.begin() + static_cast<ptrdiff_t>(at), std::move(copy));
    ReplaceId(at);
    ReplaceId(at + 1);
    return true;
  }

  bool Remove(size_t at) {
    const spv::Op op = code_[at].op();
    if (code_.size() == 1 || (op != spv::Op::OpStore && op != spv::Op::OpDecorate &&
                              op != spv::Op::OpMemberDecorate && op != spv::Op::OpExecutionMode)) {
      return false;
    }
    code_.erase(code_.begin() + static_cast<ptrdiff_t>(at));
    return true;
  }

  bool SwapIds(size_t at) {
    ParsedInstruction& each = code_[at];
    if (each.ids.size() < 2) return false;
    uint32_t& first = each.words[each.ids[Below(each.ids.size())]];
    uint32_t& second = each.words[each.ids[Below(each.ids.size())]];
    const auto kind = kinds_[first];
    if (first == second || kind != kinds_[second]) return false;
    std::swap(first, second);
    return true;
  }

  // Ends a block early, which leaves others unreachable.
  bool Leave(size_t at) {
    if (code_[at].op() != spv::Op::OpBranch) return false;
    const spv::Op end = Below(2) == 0 ? spv::Op::OpReturn : spv::Op::OpUnreachable;
    code_[at] = {.words = {(1U << spv::WordCountShift) | static_cast<uint32_t>(end)}};
    return true;
  }

  std::minstd_rand random_;
  std::array<uint32_t, driver::kHeaderWords> header_ = {};
  std::vector<ParsedInstruction> code_;
  // By id: a value's type, or else the opcode that defines it.
  std::map<uint32_t, std::pair<uint32_t, spv::Op>> kinds_;
};

}  // namespace

bool MutateSpirv(std::string& input, uint32_t seed) {
  // The checks before the validator need plain damage too.
  constexpr uint32_t kPlainOneIn = 8;
  ModuleEditor editor(seed);
  if (seed % kPlainOneIn == 0 || !editor.Read(input)) return false;
  editor.Edit();
  input = editor.Write();
  return true;
}

}  // namespace davit::fuzz
