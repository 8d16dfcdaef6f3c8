// A PTX module as the reader gives it: names are resolved, and instructions are not yet understood.
// Every string_view points into the module's own text.

#ifndef DAVIT_NATIVE_PTX_MODULE_H_
#define DAVIT_NATIVE_PTX_MODULE_H_

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace davit::native {

inline constexpr uint32_t kNoIndex = UINT32_MAX;

// clang-format off
enum class Type : uint8_t {
  kNone, kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64,
  kS8, kS16, kS32, kS64,
  kF16, kF16x2, kBf16, kBf16x2, kF32, kF64,
  kOpaque,  // A texture, sampler or surface.
};
// clang-format on

// "u32", with no dot. Gives kNone for any other word.
Type TypeNamed(absl::string_view name);
absl::string_view NameOf(Type type);
uint32_t BytesOf(Type type);  // One for a predicate.
constexpr bool IsSigned(Type type) { return type >= Type::kS8 && type <= Type::kS64; }
constexpr bool IsFloat(Type type) { return type >= Type::kF16 && type <= Type::kF64; }

enum class Space : uint8_t { kGeneric, kRegister, kParam, kLocal, kShared, kGlobal, kConst };

// "global", "shared::cta". Gives kGeneric for any other word.
Space SpaceNamed(absl::string_view name);

enum class Linkage : uint8_t { kInternal, kVisible, kWeak, kExtern };  // `.common` is weak.

// From `.loc`. A zero line means that there was none.
struct Location {
  uint32_t file = 0;  // A key of Module::files.
  uint32_t line = 0;
};

// A call that was inlined.
struct InlinedCall {
  Location location;
  uint32_t inlined_at = kNoIndex;  // The one that it is itself within, which comes earlier.
};

struct Operand {
  enum class Kind : uint8_t {
    kRegister,  // Function::registers[index].
    kSpecial,   // `name`: any other word with a %, such as "%tid.x".
    kInteger,   // `bits`, in two's complement. Constant expressions are worked out.
    kFloat32,   // `bits`, of a 0f literal.
    kFloat64,   // `bits`, of a 0d or decimal literal.
    kGlobal,    // The address of Module::variables[index], plus `bits`.
    kLocal,     // The address of Function::variables[index], plus `bits`.
    kFunction,  // Module::functions[index].
    kLabel,     // Before Function::instructions[index], which may be one past the last.
    kTargets,   // Function::branch_targets[index].
    kIgnored,   // The sink `_`, a call's prototype, or its list of possible callees.
    kAddress,   // `[parts[0] + bits]`. A texture's has more parts.
    kVector,    // `{parts...}`, or a whole vector register.
    kList,      // `(parts...)` in a call.
    kPair,      // `parts[0]|parts[1]`.
  };

  Kind kind = Kind::kIgnored;
  bool negated = false;  // `!p`.
  uint32_t index = kNoIndex;
  uint64_t bits = 0;
  // Also a register's selector, such as "b0". A register's own `+ offset` is in `bits`.
  absl::string_view name;
  std::vector<Operand> parts;
};

struct Instruction {
  bool Has(absl::string_view modifier) const;

  absl::string_view name;                    // "ld.global.nc.f32".
  absl::string_view opcode;                  // "ld".
  std::vector<absl::string_view> modifiers;  // "global", "nc", "f32".
  std::vector<Operand> operands;
  uint32_t guard = kNoIndex;  // A register.
  bool guard_negated = false;
  Location location;               // In the innermost function that was inlined.
  Location call_site;              // In the outermost; the same, if none was.
  uint32_t inlined_at = kNoIndex;  // The innermost of Module::inlined_calls that it is within.
  uint32_t line = 0;               // In the PTX.
  absl::string_view text;          // From its name to its semicolon, without its guard.
};

struct Variable {
  // Part of an initialiser that is not known until the program is loaded.
  struct Address {
    uint64_t offset = 0;  // In the variable.
    // It is `bytes` bytes of the address, from `first_byte`: 0xFF00(x) has one, from byte 1.
    uint32_t bytes = 8;
    uint32_t first_byte = 0;
    bool generic = false;
    Operand target;  // A kGlobal or a kFunction.
  };

  absl::string_view name;
  Space space = Space::kGeneric;
  Linkage linkage = Linkage::kInternal;
  Type type = Type::kNone;
  uint32_t alignment = 1;
  uint64_t bytes = 0;       // Zero for an array with no length.
  bool is_array = false;    // Or a vector.
  bool is_pointer = false;  // A kernel's parameter with `.ptr`.
  bool is_managed = false;
  uint32_t register_index = kNoIndex;  // For a function's parameter or result in kRegister.
  std::string initial;                 // Its first bytes. The rest are zero.
  std::vector<Address> addresses;
  uint32_t line = 0;
};

struct Register {
  absl::string_view name;
  Type type = Type::kNone;
};

// Declarations of one function are merged with each other and with its definition.
struct Function {
  absl::string_view name;
  bool is_kernel = false;
  bool is_defined = false;
  Linkage linkage = Linkage::kInternal;
  uint32_t alias_of = kNoIndex;
  // Those of all its nested scopes. Registers that no instruction names are left out, and a vector
  // register is one for each component.
  std::vector<Register> registers;
  std::vector<Variable> variables;
  std::vector<uint32_t> parameters;  // Into `variables`.
  std::vector<uint32_t> results;
  std::vector<Instruction> instructions;
  std::vector<std::vector<uint32_t>> branch_targets;  // Into `instructions`.
  // `.reqntid` and `.maxntid`.
  std::optional<std::array<uint32_t, 3>> required_threads;
  std::optional<std::array<uint32_t, 3>> max_threads;
  bool needs_cluster = false;
  uint32_t line = 0;
  absl::string_view text;  // Its definition, or else its first declaration, from the linkage on.
  absl::string_view body;  // Between its braces.
};

struct Module {
  // Null if there is none.
  const Function* FindFunction(absl::string_view symbol) const;
  // "scan.cu:14", the call site's; or else the line in the PTX, under `file_name`.
  std::string Origin(const Instruction& instruction, absl::string_view file_name) const;

  std::shared_ptr<const std::string> text;
  uint32_t version = 0;           // 78 for 7.8.
  uint32_t target = 0;            // 90 for sm_90 and for sm_90a.
  absl::string_view target_name;  // "sm_90a".
  std::map<uint32_t, std::string> files;
  std::vector<InlinedCall> inlined_calls;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

}  // namespace davit::native

#endif  // DAVIT_NATIVE_PTX_MODULE_H_
