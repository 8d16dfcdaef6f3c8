#include "driver_api/frontend/macro_limits.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/checked.h"
#include "base/status.h"
#include "compiler/program_limits.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/scanner.h"

namespace davit::driver {
namespace {

// As many as the largest program could hold if it were written out.
constexpr uint64_t kMaxExpandedTokens = compiler::kMaxProgramBytes / 2;
// Of an #if, whose every token may be a level of recursion.
constexpr uint64_t kMaxConditionTokens = 65'536;

using TokenSpan = absl::Span<const absl::string_view>;

struct Macro {
  bool takes_arguments = false;
  bool expanding = false;
  Tokens parameters;
  Tokens body;
  // The size of its last expansion, which holds until a macro changes.
  uint64_t known_epoch = 0;
  std::vector<uint64_t> known_arguments;
  uint64_t known_size = 0;
};

class MacroMeter {
 public:
  explicit MacroMeter(IncludedFiles& files) : files_(files) {}

  absl::Status Read(absl::string_view text, absl::string_view path, uint32_t depth) {
    Scanner scanner(text);
    Tokens line;
    Tokens pending;  // Lines are measured together while a macro's arguments may run on.
    int64_t open = 0;
    while (scanner.NextLine(line)) {
      if (line[0] == "#") {
        DAVIT_RETURN_IF_ERROR(ReadDirective(line, path, depth));
      } else {
        pending.insert(pending.end(), line.begin(), line.end());
        open += std::ranges::count(line, "(") - std::ranges::count(line, ")");
        if (open > 0) continue;
      }
      Count(pending);
      pending.clear();
      open = 0;
      if (!failure_.ok()) return At(absl::StrCat(path, ":", scanner.line()), failure_);
    }
    Count(pending);
    return At(path, failure_);
  }

 private:
  // The sizes of the arguments of the macro whose body is being measured.
  struct Scope {
    TokenSpan parameters;
    absl::Span<const uint64_t> arguments;
  };

  void FailAsTooLarge() {
    failure_.Update(
        PastLimit("macros expand to more than the limit of %d tokens", kMaxExpandedTokens));
  }
  void FailAsTooDeep() {
    failure_.Update(
        PastLimit("macros and their arguments are nested more than the limit of %d deep",
                  compiler::kMaxNesting));
  }

  void Count(TokenSpan tokens) {
    total_ = SaturatingAdd(total_, Measure(tokens, {}, 0));
    if (total_ > kMaxExpandedTokens) FailAsTooLarge();
  }

  absl::Status ReadDirective(const Tokens& line, absl::string_view path, uint32_t depth) {
    if (line.size() < 3) return absl::OkStatus();
    if (IsDirective(line, "include")) return Include(line, path, depth);
    if (IsDirective(line, "define")) {
      Define(line);
    } else if (IsDirective(line, "undef")) {
      macros_.erase(line[2]);
      ++epoch_;
    } else if (Measure(line, {}, 0) > kMaxConditionTokens) {
      failure_.Update(
          PastLimit("the directive is longer than the limit of %d tokens", kMaxConditionTokens));
    }
    return absl::OkStatus();
  }

  // glslang reports a file that is missing or nested too deeply, if it comes to include it.
  absl::Status Include(const Tokens& line, absl::string_view path, uint32_t depth) {
    const absl::string_view written(line[2].data(),
                                    line.back().data() + line.back().size() - line[2].data());
    if (written.size() < 3 || depth > compiler::kMaxNesting) return absl::OkStatus();
    const auto file = files_.Find(written.substr(1, written.size() - 2), written[0] == '"', path);
    if (!file.ok() || !seen_.insert(*file).second) return absl::OkStatus();
    return Read((*file)->text, (*file)->path, depth + 1);
  }

  void Define(const Tokens& line) {
    Macro macro;
    auto body = line.begin() + 3;
    macro.takes_arguments =
        body != line.end() && *body == "(" && body->data() == line[2].data() + line[2].size();
    if (macro.takes_arguments) {
      for (++body; body != line.end() && *body != ")"; ++body) {
        if (*body != ",") macro.parameters.push_back(*body);
      }
    }
    macro.body.assign(body, line.end());
    macros_[line[2]] = std::move(macro);
    ++epoch_;
  }

  // The number of tokens that `tokens` expand to, or a little more.
  uint64_t Measure(TokenSpan tokens, const Scope& scope, uint32_t depth) {
    if (depth > compiler::kMaxNesting) FailAsTooDeep();
    steps_ += tokens.size();
    if (steps_ > 2 * kMaxExpandedTokens) FailAsTooLarge();
    uint64_t size = 0;
    while (!tokens.empty() && failure_.ok())
      size = SaturatingAdd(size, MeasureFirst(tokens, scope, depth));
    return size;
  }

  // Consumes a token, or a macro with its arguments.
  uint64_t MeasureFirst(TokenSpan& tokens, const Scope& scope, uint32_t depth) {
    const absl::string_view token = tokens[0];
    tokens.remove_prefix(1);
    const auto position =
        static_cast<size_t>(std::ranges::find(scope.parameters, token) - scope.parameters.begin());
    if (position < std::min(scope.parameters.size(), scope.arguments.size()))
      return scope.arguments[position];
    const auto found = macros_.find(token);
    if (found == macros_.end() || found->second.expanding) return 1;
    Macro& macro = found->second;
    if (!macro.takes_arguments) return Expand(macro, {}, depth);
    if (tokens.empty() || tokens[0] != "(") return 1;
    return Expand(macro, MeasureArguments(tokens, scope, depth), depth);
  }

  // Consumes from the opening parenthesis to its match.
  std::vector<uint64_t> MeasureArguments(TokenSpan& tokens, const Scope& scope, uint32_t depth) {
    std::vector<uint64_t> sizes;
    size_t start = 1;
    size_t index = 1;
    for (uint32_t open = 1; open > 0 && index < tokens.size() && failure_.ok(); ++index) {
      if (tokens[index] == "(" && ++open > compiler::kMaxNesting) FailAsTooDeep();
      if (tokens[index] == ")") --open;
      if (open == 0 || (open == 1 && tokens[index] == ",")) {
        sizes.push_back(Measure(tokens.subspan(start, index - start), scope, depth + 1));
        start = index + 1;
      }
    }
    tokens.remove_prefix(index);
    return sizes;
  }

  // Never zero: even an empty expansion takes time.
  uint64_t Expand(Macro& macro, std::vector<uint64_t> arguments, uint32_t depth) {
    if (macro.known_epoch != epoch_ || macro.known_arguments != arguments) {
      macro.expanding = true;
      macro.known_size =
          std::max<uint64_t>(Measure(macro.body, {macro.parameters, arguments}, depth + 1), 1);
      macro.expanding = false;
      macro.known_epoch = epoch_;
      macro.known_arguments = std::move(arguments);
    }
    return macro.known_size;
  }

  IncludedFiles& files_;
  absl::flat_hash_set<const SourceFile*> seen_;
  absl::flat_hash_map<absl::string_view, Macro> macros_;
  uint64_t epoch_ = 1;
  uint64_t total_ = 0;
  uint64_t steps_ = 0;
  absl::Status failure_;
};

}  // namespace

absl::Status CheckMacros(const Source& source, IncludedFiles& files) {
  MacroMeter meter(files);
  DAVIT_RETURN_IF_ERROR(meter.Read(source.preamble, "the defines", 0));
  return meter.Read(source.file.text, source.file.path, 0);
}

}  // namespace davit::driver
