#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/type.h"

namespace davit::null {
namespace {

// Integers go in with a sign, as that leaves it to the conversion whether they have one.
absl::FormatArg PrintedValue(const Workgroup& workgroup, Operand operand, ir::Type type,
                             size_t subgroup, int lane) {
  if (type == ir::Type::kI32) {
    return absl::FormatArg(Lanes<int32_t>(workgroup, operand).Of(subgroup)[lane]);
  }
  if (type == ir::Type::kI64) {
    return absl::FormatArg(Lanes<int64_t>(workgroup, operand).Of(subgroup)[lane]);
  }
  return absl::FormatArg(Lanes<double>(workgroup, operand).Of(subgroup)[lane]);
}

const Step* Print(const Step* step, Workgroup& workgroup) {
  const Message& message = workgroup.messages[step->detail];
  const absl::UntypedFormatSpec format(message.format);
  std::string text;
  std::vector<absl::FormatArg> values;
  for (size_t subgroup = 0; subgroup < workgroup.subgroups; ++subgroup) {
    for (Mask left = workgroup.active[subgroup]; left != 0; left &= left - 1) {
      values.clear();
      for (size_t i = 0; i < message.types.size(); ++i) {
        values.push_back(PrintedValue(workgroup, step[1 + i].operands[0], message.types[i],
                                      subgroup, std::countr_zero(left)));
      }
      if (!absl::FormatUntyped(&text, format, values)) text += message.format;
    }
  }
  // In one call, so that lines from other threads do not cut into these.
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  return step + 1 + message.types.size();
}

}  // namespace

Handler PrintHandler() { return Print; }

}  // namespace davit::null
