#include "backends/cuda/ptx/writer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace davit::ptx {
namespace {

struct RegisterClass {
  uint32_t bits;
  const char* type;
  const char* prefix;
};

constexpr std::array<RegisterClass, 4> kRegisterClasses = {
    {{1, ".pred", "%p"}, {16, ".b16", "%h"}, {32, ".b32", "%r"}, {64, ".b64", "%d"}}};

}  // namespace

uint32_t RegisterBits(ir::Type type) {
  return ir::IsInteger(type) ? std::max(ir::BitsOf(type), 32U) : ir::BitsOf(type);
}

std::string Suffix(char kind, ir::Type type) {
  if (type == ir::Type::kBool) return ".pred";
  return absl::StrCat(".", absl::string_view(&kind, 1), RegisterBits(type));
}

std::string MoveSuffix(ir::Type type) {
  return Suffix(type == ir::Type::kF32 || type == ir::Type::kF64 ? 'f' : 'b', type);
}

std::string Writer::NewRegister(ir::Type type) {
  const auto* row = std::ranges::find(kRegisterClasses, RegisterBits(type), &RegisterClass::bits);
  return absl::StrCat(row->prefix, counts_[row - kRegisterClasses.data()]++);
}

std::string Writer::Immediate(ir::Value constant) const {
  const uint64_t bits = module_.ConstantOf(constant).value_or(0);
  switch (const ir::Type type = module_.TypeOf(constant)) {
    case ir::Type::kF32:
      return absl::StrFormat("0f%08X", bits);
    case ir::Type::kF64:
      return absl::StrFormat("0d%016X", bits);
    case ir::Type::kI32:
    case ir::Type::kI64:
      return absl::StrCat(ir::SignExtend(type, bits));
    default:
      return absl::StrCat(bits);
  }
}

std::string Writer::Register(ir::Value value) {
  const ir::Type type = module_.TypeOf(value);
  if (module_.IsConstant(value)) return Compute(type, "mov" + MoveSuffix(type), {Immediate(value)});
  std::string& name = names_[value.id];
  if (name.empty()) name = NewRegister(type);
  return name;
}

std::string Writer::Operand(ir::Value value) {
  const bool has_immediates = RegisterBits(module_.TypeOf(value)) >= 32;
  return has_immediates && module_.IsConstant(value) ? Immediate(value) : Register(value);
}

void Writer::WriteIf(absl::string_view guard, absl::string_view opcode, Operands operands) {
  absl::StrAppend(&body_, guard.empty() ? "\t" : "\t@", guard, guard.empty() ? "" : " ", opcode);
  for (const absl::AlphaNum& operand : operands) {
    absl::StrAppend(&body_, &operand == operands.begin() ? " " : ", ", operand);
  }
  body_ += ";\n";
}

std::string Writer::Compute(ir::Type type, absl::string_view opcode, Operands sources) {
  std::string result = NewRegister(type);
  Write(absl::StrCat(opcode, " ", result, ","), sources);
  return result;
}

std::string Writer::ComputeAtEntry(ir::Type type, absl::string_view opcode, Operands sources) {
  std::swap(entry_, body_);
  std::string result = Compute(type, opcode, sources);
  std::swap(entry_, body_);
  return result;
}

void Writer::Move(absl::string_view target, ir::Value source) {
  Write("mov" + MoveSuffix(module_.TypeOf(source)),
        {target, module_.IsConstant(source) ? Immediate(source) : Register(source)});
}

void Writer::Place(absl::string_view label) { absl::StrAppend(&body_, label, ":\n"); }

void Writer::Comment(absl::string_view text) {
  body_ += "\t// ";
  for (const char letter : text) body_ += absl::ascii_isprint(letter) ? letter : '?';
  body_ += "\n";
}

std::string Writer::Finish() const {
  std::string text;
  for (size_t i = 0; i < counts_.size(); ++i) {
    const RegisterClass& row = kRegisterClasses[i];
    if (counts_[i] != 0) {
      absl::StrAppend(&text, "\t.reg ", row.type, " ", row.prefix, "<", counts_[i], ">;\n");
    }
  }
  return absl::StrCat(text, entry_, body_);
}

}  // namespace davit::ptx
