#include "backends/cuda/ptx/retried_atomic.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backends/cuda/ptx/access.h"

namespace davit::ptx {
namespace {

using ir::Type;

// The word that is swapped. For 16 bits it is the one that holds them, as in the hardware's own
// way.
struct SwappedWord {
  Type type = Type::kI32;
  std::string address;
  std::string shift;  // To the 16 bits; empty if the scalar is all of the word.
};

SwappedWord WordAround(Writer& writer, const ir::Instruction& atomic, const std::string& address) {
  const uint32_t bits = ir::BitsOf(writer.module().AccessType(atomic));
  if (bits != 16) return {.type = ir::IntegerType(bits), .address = address};
  const bool is_shared = writer.module().ObjectOf(atomic).space == ir::Space::kWorkgroup;
  const Type type = is_shared ? Type::kI32 : Type::kI64;
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(address.substr(1, address.size() - 2), '+');
  const std::string byte = writer.Compute(type, "mov" + Suffix('u', type), {parts.first});
  if (!parts.second.empty()) writer.Write("add" + Suffix('u', type), {byte, byte, parts.second});
  const std::string low = is_shared ? byte : writer.Compute(Type::kI32, "cvt.u32.u64", {byte});
  const std::string within = writer.Compute(Type::kI32, "and.b32", {low, 2});
  return {.address =
              absl::StrCat("[", writer.Compute(type, "and" + Suffix('b', type), {byte, -4}), "]"),
          .shift = writer.Compute(Type::kI32, "shl.b32", {within, 3})};
}

std::string Combine(Writer& writer, ir::Op op, Type type, const std::string& left,
                    const std::string& right) {
  const char* opcode = "add.rn";
  if (op != ir::Op::kAtomicFAdd) opcode = op == ir::Op::kAtomicFMin ? "min" : "max";
  return writer.Compute(type, opcode + Suffix('f', type), {left, right});
}

// Sets the result from the word `before`, and gives the word to put in its place.
std::string UpdateWord(Writer& writer, const ir::Instruction& atomic, const SwappedWord& word,
                       const std::string& before) {
  const Type type = writer.module().AccessType(atomic);
  const std::string result = writer.Register(atomic.result());
  std::string value = writer.Register(atomic.operands[1]);
  if (word.shift.empty()) {
    writer.Write("mov" + Suffix('b', type), {result, before});
    return Combine(writer, atomic.op, type, before, value);
  }
  const std::string bits = writer.Compute(Type::kI32, "bfe.u32", {before, word.shift, 16});
  writer.Write(type == Type::kF16 ? "cvt.u16.u32" : "mov.b32", {result, bits});
  if (type == Type::kF16) {
    // An f32 is wide enough that rounding twice changes nothing.
    const std::string left = writer.Compute(Type::kF32, "cvt.f32.f16", {result});
    const std::string right = writer.Compute(Type::kF32, "cvt.f32.f16", {value});
    const std::string both = Combine(writer, atomic.op, Type::kF32, left, right);
    value = writer.Compute(Type::kI32, "cvt.u32.u16",
                           {writer.Compute(Type::kF16, "cvt.rn.f16.f32", {both})});
  }
  return writer.Compute(Type::kI32, "bfi.b32", {value, before, word.shift, 16});
}

}  // namespace

void EmitRetriedAtomic(Writer& writer, const ir::Instruction& atomic, const std::string& guard,
                       const std::string& address) {
  const ir::Module& module = writer.module();
  const SwappedWord word = WordAround(writer, atomic, address);
  const std::string bits = Suffix('b', word.type);
  const std::string before = writer.NewRegister(word.type);
  const std::string retry = absl::StrCat("$retry_", before.substr(1));
  const std::string done = absl::StrCat("$swapped_", before.substr(1));
  ir::Instruction first_look = atomic;
  first_look.access.order = ir::Order::kRelaxed;

  if (!guard.empty()) writer.WriteIf("!" + guard, "bra", {done});
  writer.Write(absl::StrCat("ld", Qualifiers(module, first_look), bits), {before, word.address});
  writer.Place(retry);
  const std::string after = UpdateWord(writer, atomic, word, before);
  if (atomic.access.order == ir::Order::kRelaxed) {
    // Most minima and maxima change nothing, and nor does adding zero. The load was then enough.
    writer.WriteIf(writer.Compute(Type::kBool, "setp.eq" + bits, {after, before}), "bra", {done});
  }
  const std::string seen =
      writer.Compute(word.type, absl::StrCat("atom", Qualifiers(module, atomic), ".cas", bits),
                     {word.address, before, after});
  const std::string lost = writer.Compute(Type::kBool, "setp.ne" + bits, {seen, before});
  writer.Write("mov" + bits, {before, seen});
  writer.WriteIf(lost, "bra", {retry});
  writer.Place(done);
}

}  // namespace davit::ptx
