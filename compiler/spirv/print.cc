// debugPrintfEXT. Its format becomes one of C's, with a conversion for each scalar.

#include <cstddef>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "compiler/spirv/checks.h"
#include "compiler/spirv/operations.h"
#include "compiler/spirv/refusal.h"

namespace davit::spirv {
namespace {

class PrintTranslator {
 public:
  PrintTranslator(Context& context, const Instruction& instruction)
      : context_(context),
        builder_(context.builder()),
        instruction_(instruction),
        source_(FormatOf(context, instruction)),
        rest_(source_) {}

  void Translate() {
    while (!rest_.empty()) {
      if (absl::ConsumePrefix(&rest_, "%%")) {
        format_ += "%%";
      } else if (absl::ConsumePrefix(&rest_, "%")) {
        TranslateConversion();
      } else {
        format_ += Take();
      }
    }
    if (next_word_ != instruction_.size()) Refuse("has fewer conversions than it is given values");
    if (values_.size() > ir::kMostPrintedValues) {
      RefuseOverLimit("the number of scalars in one debugPrintfEXT", ir::kMostPrintedValues);
    }
    if (!absl::EndsWith(format_, "\n")) format_ += '\n';
    context_.Spend(format_.size());
    if (Checks* checks = context_.checks()) {
      for (const ir::Value value : values_) checks->CheckUse(value, Checks::Site::Use::kPrinted);
    }
    ir::Instruction print = builder_.Make(ir::Op::kPrint, values_);
    print.access.object = static_cast<uint32_t>(context_.module().objects.size());
    context_.module().objects.push_back({.space = ir::Space::kTable,
                                         .name = "format",
                                         .size = format_.size(),
                                         .data = {format_.begin(), format_.end()}});
    builder_.Append(std::move(print));
  }

 private:
  static std::string FormatOf(Context& context, const Instruction& instruction) {
    const Instruction& format = context.binary().Definition(instruction[kFirstExtendedOperand]);
    if (format.op() != spv::Op::OpString) RefuseInvalid("debugPrintfEXT's format is not a string");
    return format.StringAt(2);
  }

  [[noreturn]] void Refuse(absl::string_view problem) const {
    RefuseInvalid(absl::StrCat("debugPrintfEXT's format \"", source_, "\" ", problem));
  }

  char Take() {
    if (rest_.empty()) Refuse("ends within a conversion; write %% for a per cent sign");
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  std::string TakeUpTo(size_t most, absl::string_view letters) {
    std::string taken;
    while (taken.size() < most && !rest_.empty() && absl::StrContains(letters, rest_.front())) {
      taken += Take();
    }
    return taken;
  }

  // %[flags][width][.precision][vN][length]letter. The value's own type gives the length.
  void TranslateConversion() {
    constexpr absl::string_view kDigits = "0123456789";
    std::string start = "%" + TakeUpTo(5, "-+ #0");
    start += TakeUpTo(3, kDigits);
    if (absl::ConsumePrefix(&rest_, ".")) start += "." + TakeUpTo(3, kDigits);
    const size_t count = absl::ConsumePrefix(&rest_, "v") ? Take() - '0' : 1;
    TakeUpTo(2, "hl");
    char letter = Take();
    if (letter == 'F') letter = 'f';  // CUDA's printf lacks it.
    if (!absl::StrContains("diouxXpaAeEfgG", letter)) {
      Refuse(absl::StrCat("has the unknown conversion '", std::string(1, letter), "'"));
    }
    if (next_word_ == instruction_.size()) Refuse("has more conversions than it is given values");
    const ir::Values scalars = context_.Scalars(instruction_[next_word_++]);
    if (scalars.size() != count) {
      Refuse(absl::StrCat("converts ", count, " scalars where the value has ", scalars.size(),
                          "; a vector needs a form such as %v4f"));
    }
    // The extension also spells %lu as %ul.
    const bool is_long = builder_.TypeOf(scalars.at(0)) == ir::Type::kI64;
    if (letter == 'u' && is_long) absl::ConsumePrefix(&rest_, "l");
    for (size_t i = 0; i < count; ++i) {
      absl::StrAppend(&format_, i == 0 ? "" : ", ", letter == 'p' ? "0x" : "", start);
      AddScalar(scalars[i], letter == 'p' ? 'x' : letter);
    }
  }

  void AddScalar(ir::Value value, char letter) {
    const ir::Type type = builder_.TypeOf(value);
    if (absl::StrContains("aefg", absl::ascii_tolower(letter))) {
      if (!ir::IsFloat(type)) Refuse("prints an integer as a float; use %d, %u or %x for it");
      value = builder_.Convert(ir::Op::kFToF, ir::Type::kF64, value);
    } else if (type == ir::Type::kBool) {
      value = builder_.Emit(ir::Op::kSelect, value, builder_.Word(1), builder_.Word(0));
    } else {
      // A float shows its bits.
      value = builder_.Convert(ir::Op::kBitcast, ir::IntegerType(ir::BitsOf(type)), value);
      if (ir::BitsOf(type) == 64) {
        format_ += "ll";
      } else {
        value = builder_.Resize(ir::Type::kI32, value, letter == 'd' || letter == 'i');
      }
    }
    format_ += letter;
    values_.push_back(value);
  }

  Context& context_;
  ir::Builder& builder_;
  const Instruction& instruction_;
  const std::string source_;
  absl::string_view rest_;
  size_t next_word_ = kFirstExtendedOperand + 1;
  std::string format_;
  ir::Values values_;
};

}  // namespace

void TranslatePrint(Context& context, const Instruction& instruction) {
  PrintTranslator(context, instruction).Translate();
}

}  // namespace davit::spirv
