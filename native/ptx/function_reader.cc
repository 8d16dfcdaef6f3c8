#include "native/ptx/function_reader.h"

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "native/ptx/constant.h"
#include "native/ptx/instruction_reader.h"
#include "native/ptx/reader.h"

namespace davit::native {
namespace {

// So that the limit on parts bounds memory: a Function is about this many times an Operand.
constexpr uint64_t kPartsOfFunction = 8;

class FunctionReader {
 public:
  explicit FunctionReader(Reading& reading)
      : reading_(reading), tokens_(reading.tokens), scopes_(reading.scopes) {}

  void Read(const Token& first, Linkage linkage) {
    scopes_.Open(function_);
    ReadHeading(linkage);
    function_.is_defined = tokens_.Is("{");
    const uint32_t index = scopes_.DeclareFunction(function_);
    if (function_.is_defined) {
      const Token brace = tokens_.Take();
      ReadBlock();
      const absl::string_view block = tokens_.Since(brace);
      if (!block.empty()) function_.body = block.substr(1, block.size() - 2);
    } else {
      tokens_.Accept(";");
    }
    scopes_.Close();
    function_.text = tokens_.Since(first);
    Function& known = reading_.module.functions[index];
    if (function_.is_defined || known.text.empty()) known = std::move(function_);
  }

 private:
  using SourcePoint = std::array<uint32_t, 3>;  // File, line and column.
  struct Inlining {
    Location call_site;
    uint32_t inlined_at = kNoIndex;
  };

  void ReadHeading(Linkage linkage) {
    function_.linkage = linkage;
    function_.line = tokens_.next().line;
    function_.is_kernel = tokens_.Take().text == ".entry";
    if (tokens_.Accept(".attribute")) {
      tokens_.SkipPast(")");
      tokens_.Accept(")");
    }
    if (!function_.is_kernel) function_.results = ReadParameters();
    function_.name = tokens_.Expect(Token::Kind::kName, "the function's name");
    function_.parameters = ReadParameters();
    while (AtAttribute()) ReadAttribute();
  }

  std::vector<uint32_t> ReadParameters() {
    std::vector<uint32_t> parameters;
    if (!tokens_.Accept("(") || tokens_.Accept(")")) return parameters;
    do {
      Declaration declaration = reading_.declarations.ReadParameter();
      if (function_.is_kernel && declaration.variable.space != Space::kParam) {
        tokens_.Fail("a kernel's parameters are in .param");
      }
      parameters.push_back(static_cast<uint32_t>(function_.variables.size()));
      scopes_.Declare(std::move(declaration), /*is_parameter=*/true);
    } while (tokens_.Accept(","));
    tokens_.Expect(")");
    return parameters;
  }

  // Any directive, since later versions add some; but none that starts the module's next statement,
  // since a declaration needs no semicolon.
  bool AtAttribute() const {
    for (const char* start : {".visible", ".weak", ".common", ".extern", ".entry", ".func", ".file",
                              ".section", ".alias"}) {
      if (tokens_.Is(start)) return false;
    }
    return tokens_.Is(Token::Kind::kDirective) && !StartsDeclaration(tokens_);
  }

  void ReadAttribute() {
    const absl::string_view name = tokens_.Take().text;
    if (name == ".pragma") {
      tokens_.SkipPast(";");
      return;
    }
    std::array<uint32_t, 3> numbers = {1, 1, 1};
    for (uint32_t& number : numbers) {
      if (!tokens_.Is(Token::Kind::kNumber)) break;
      number = ReadCount(tokens_);
      if (!tokens_.Accept(",")) break;
    }
    if (name == ".reqntid") function_.required_threads = numbers;
    if (name == ".maxntid") function_.max_threads = numbers;
    function_.needs_cluster |= name == ".explicitcluster" || name == ".reqnctapercluster";
  }

  // To its closing brace.
  void ReadBlock() {
    while (!tokens_.AtEnd() && !tokens_.Is("}")) {
      reading_.statement = call_site_;
      ReadStatement();
    }
    if (tokens_.status().ok()) reading_.statement = {};
    tokens_.Expect("}");
  }

  void ReadStatement() {
    if (tokens_.Accept("{")) {
      const Tokens::Nested nested(tokens_);
      scopes_.Open(function_);
      ReadBlock();
      scopes_.Close();
    } else if (tokens_.Is(Token::Kind::kDirective)) {
      ReadDirective();
    } else if (tokens_.Is(Token::Kind::kName) || tokens_.Is("@")) {
      const Token first = tokens_.Take();
      if (first.kind == Token::Kind::kName && tokens_.Accept(":")) {
        ReadLabelled(first.text);
      } else {
        AddInstruction(first);
      }
    } else if (!tokens_.Accept(";")) {
      tokens_.FailExpecting("an instruction or a declaration");
    }
  }

  void ReadDirective() {
    if (tokens_.Accept(".loc")) {
      ReadLocation();
    } else if (tokens_.Accept(".file")) {
      ReadFileName(reading_);
    } else if (tokens_.Accept(".pragma")) {
      tokens_.SkipPast(";");
    } else {
      reading_.declarations.ReadStatement(
          ReadLinkage(tokens_),
          [&](Declaration each) {
            return scopes_.Declare(std::move(each), /*is_parameter=*/false);
          },
          [&](absl::string_view name) { return scopes_.FindGlobal(name); });
    }
  }

  SourcePoint ReadSourcePoint() {
    return {ReadCount(tokens_), ReadCount(tokens_), ReadCount(tokens_)};
  }

  // `inlined_at` names the point of an earlier `.loc`, which may itself have been inlined.
  void ReadLocation() {
    const SourcePoint point = ReadSourcePoint();
    location_ = call_site_ = {.file = point[0], .line = point[1]};
    inlined_at_ = kNoIndex;
    if (tokens_.Accept(",")) {
      tokens_.SkipPast("inlined_at");
      const SourcePoint caller = ReadSourcePoint();
      const Location call = {caller[0], caller[1]};
      const auto known = points_.find(caller);
      const Inlining outer = known != points_.end() ? known->second : Inlining{call};
      call_site_ = outer.call_site;
      inlined_at_ = static_cast<uint32_t>(reading_.module.inlined_calls.size());
      reading_.module.inlined_calls.push_back({call, outer.inlined_at});
    }
    points_[point] = {call_site_, inlined_at_};
  }

  void ReadLabelled(absl::string_view label) {
    if (tokens_.Accept(".callprototype") || tokens_.Accept(".calltargets")) {
      scopes_.DeclareLabel(label, Operand::Kind::kIgnored, kNoIndex);
      tokens_.SkipPast(";");
    } else if (tokens_.Accept(".branchtargets")) {
      ReadBranchTargets(label);
    } else {
      scopes_.DeclareLabel(label, Operand::Kind::kLabel,
                           static_cast<uint32_t>(function_.instructions.size()));
    }
  }

  void ReadBranchTargets(absl::string_view label) {
    const auto table = static_cast<uint32_t>(function_.branch_targets.size());
    scopes_.DeclareLabel(label, Operand::Kind::kTargets, table);
    std::vector<uint32_t>& targets = function_.branch_targets.emplace_back();
    do {
      const uint32_t line = tokens_.next().line;
      scopes_.Refer({.name = tokens_.Expect(Token::Kind::kName, "a label"),
                     .line = line,
                     .in_table = true,
                     .owner = table,
                     .position = static_cast<uint32_t>(targets.size())});
      targets.push_back(kNoIndex);
      tokens_.CountParts(1);
    } while (tokens_.Accept(","));
    tokens_.Expect(";");
  }

  void AddInstruction(const Token& first) {
    Instruction instruction = ReadInstruction(first, tokens_, scopes_, reading_.module, function_);
    instruction.location = location_;
    instruction.call_site = call_site_;
    instruction.inlined_at = inlined_at_;
    function_.instructions.push_back(std::move(instruction));
    if (++reading_.instructions > kMaxPtxInstructions) {
      tokens_.FailPastLimit(kMaxPtxInstructions, "instructions");
    }
  }

  Reading& reading_;
  Tokens& tokens_;
  Scopes& scopes_;
  Function function_;
  Location location_;
  Location call_site_;
  uint32_t inlined_at_ = kNoIndex;
  absl::flat_hash_map<SourcePoint, Inlining> points_;
};

}  // namespace

void ReadFunction(const Token& first, Linkage linkage, Reading& reading) {
  reading.tokens.CountParts(kPartsOfFunction);
  FunctionReader(reading).Read(first, linkage);
}

void ReadFileName(Reading& reading) {
  Tokens& tokens = reading.tokens;
  const uint32_t number = ReadCount(tokens);
  const absl::string_view quoted = tokens.Expect(Token::Kind::kString, "a file's name in quotes");
  if (quoted.empty()) return;
  const absl::string_view written = quoted.substr(1, quoted.size() - 2);
  std::string& name = reading.module.files[number];
  if (!absl::CUnescape(written, &name)) name = std::string(written);
  tokens.CountParts(1);
  while (tokens.Accept(",")) tokens.Expect(Token::Kind::kNumber, "the file's time or size");
}

}  // namespace davit::native
