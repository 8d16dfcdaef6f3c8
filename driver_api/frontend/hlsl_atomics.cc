#include "driver_api/frontend/hlsl_atomics.h"

#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "driver_api/frontend/spirv_binary.h"
#include "spirv-tools/libspirv.hpp"

namespace davit::driver {
namespace {

// Such operands are the instruction's last.
size_t CountValueOperands(spv::Op op) {
  if (op == spv::Op::OpAtomicCompareExchange) return 2;
  const bool updates = op >= spv::Op::OpAtomicIAdd && op <= spv::Op::OpAtomicXor;
  return updates || op == spv::Op::OpAtomicExchange ? 1 : 0;
}

// Copies a module, instruction by instruction.
class AtomicCaster {
 public:
  explicit AtomicCaster(Words header) : words_(header.begin(), header.end()) {}

  void Add(const spv_parsed_instruction_t& parsed) {
    const auto op = static_cast<spv::Op>(parsed.opcode);
    std::vector<uint32_t> instruction(parsed.words, parsed.words + parsed.num_words);
    if (op == spv::Op::OpTypeInt) integer_widths_[parsed.result_id] = instruction[2];
    if (op == spv::Op::OpTypePointer) pointees_[parsed.result_id] = instruction[3];
    if (parsed.type_id != 0) types_[parsed.result_id] = parsed.type_id;
    if (const size_t values = CountValueOperands(op); values != 0) {
      AddAtomic(instruction, values);
    } else {
      Append(instruction);
    }
  }

  std::vector<uint32_t>& words() { return words_; }

 private:
  static constexpr size_t kIdBoundWord = 3;

  bool DifferInSign(uint32_t left, uint32_t right) {
    const uint32_t width = integer_widths_[left];
    return left != right && width != 0 && width == integer_widths_[right];
  }

  void AddAtomic(std::vector<uint32_t>& atomic, size_t values) {
    const uint32_t result_type = atomic[1];
    const uint32_t result = atomic[2];
    const uint32_t held = pointees_[types_[atomic[3]]];
    for (uint32_t& value : absl::MakeSpan(atomic).last(values)) {
      if (DifferInSign(types_[value], held)) value = Cast(held, NewId(), value);
    }
    if (DifferInSign(result_type, held)) {
      atomic[1] = held;
      atomic[2] = NewId();
    }
    Append(atomic);
    if (atomic[2] != result) Cast(result_type, result, atomic[2]);
  }

  uint32_t Cast(uint32_t type, uint32_t result, uint32_t value) {
    const uint32_t opening = 4U << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpBitcast);
    Append({opening, type, result, value});
    return result;
  }

  uint32_t NewId() { return words_[kIdBoundWord]++; }
  void Append(Words more) { words_.insert(words_.end(), more.begin(), more.end()); }

  std::vector<uint32_t> words_;
  absl::flat_hash_map<uint32_t, uint32_t> types_;
  absl::flat_hash_map<uint32_t, uint32_t> pointees_;
  absl::flat_hash_map<uint32_t, uint32_t> integer_widths_;
};

}  // namespace

bool CastAtomicOperands(std::vector<uint32_t>& module) {
  AtomicCaster caster(Words(module).first(kHeaderWords));
  const auto add = [](void* to, const spv_parsed_instruction_t* parsed) {
    static_cast<AtomicCaster*>(to)->Add(*parsed);
    return SPV_SUCCESS;
  };
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  const spv_result_t result = spvBinaryParse(context.CContext(), &caster, module.data(),
                                             module.size(), nullptr, add, nullptr);
  if (result != SPV_SUCCESS || caster.words().size() == module.size()) return false;
  module = std::move(caster.words());
  return true;
}

}  // namespace davit::driver
