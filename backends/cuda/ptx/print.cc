#include "backends/cuda/ptx/print.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/checked.h"

namespace davit::ptx {
namespace {

std::string FormatSymbol(uint32_t object) { return absl::StrCat("format_", object); }

}  // namespace

std::string PrintDeclarations(const ir::Module& module) {
  std::set<uint32_t> formats;
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& instruction) {
    if (instruction.op == ir::Op::kPrint) formats.insert(instruction.access.object);
  });
  if (formats.empty()) return "";
  std::string text =
      ".extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);\n";
  for (const uint32_t object : formats) {
    std::vector<uint8_t> letters = module.objects[object].data;
    letters.push_back(0);
    absl::StrAppend(&text, ".global .b8 ", FormatSymbol(object), "[", letters.size(), "] = {",
                    absl::StrJoin(letters, ","), "};\n");
  }
  return text;
}

// The values go in local memory, each aligned to its size.
void EmitPrint(Writer& writer, const ir::Instruction& print) {
  writer.Append(absl::StrCat("\t{\n\t.local .align 8 .b8 printed[",
                             8 * std::max<size_t>(print.operands.size(), 1),
                             "];\n\t.param .b64 format;\n\t.param .b64 values;\n"
                             "\t.param .b32 status;\n"));
  uint64_t offset = 0;
  for (const ir::Value value : print.operands) {
    const ir::Type type = writer.module().TypeOf(value);
    const std::string source = writer.Register(value);
    offset = RoundUp(offset, ir::BytesOf(type));
    writer.Write("st.local" + Suffix('b', type), {absl::StrCat("[printed+", offset, "]"), source});
    offset += ir::BytesOf(type);
  }
  const auto pass = [&](const char* parameter, const char* conversion, const std::string& symbol) {
    writer.Write("st.param.b64", {parameter, writer.Compute(ir::Type::kI64, conversion, {symbol})});
  };
  pass("[format]", "cvta.global.u64", FormatSymbol(print.access.object));
  pass("[values]", "cvta.local.u64", "printed");
  writer.Append("\tcall (status), vprintf, (format, values);\n\t}\n");
}

}  // namespace davit::ptx
