// The words of the IR's text form, in the order of their enumerations.

#ifndef DAVIT_COMPILER_IR_KEYWORDS_H_
#define DAVIT_COMPILER_IR_KEYWORDS_H_

#include <array>

namespace davit::ir {

inline constexpr std::array kSpaceWords = {"buffer",    "parameters", "table",
                                           "workgroup", "private",    "addressed"};
// An empty word is the default, which is not written.
inline constexpr std::array kScopeWords = {"", "in_workgroup", "in_device"};
inline constexpr std::array kOrderWords = {"", "acquire", "release", "acquire_release"};
inline constexpr std::array kUnrollWords = {"", "unroll", "keep_rolled"};

}  // namespace davit::ir

#endif  // DAVIT_COMPILER_IR_KEYWORDS_H_
