// Which of Highway's targets are compiled. Include it before any header of Highway.
//
// Only Highway's headers are used, so that the plugin needs no library where it runs.
// instruction_set.h asks the processor what it has.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_TARGETS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_TARGETS_H_

#include <type_traits>

#include "absl/base/config.h"
#include "backends/null/executor/instruction_set.h"

#define HWY_DISABLE_PCLMUL_AES
#define HWY_IS_DEBUG_BUILD 0  // Its assertions call the library.

// The baseline is one of Highway's portable targets, which the compiler vectorises as it can.
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))

// ThreadSanitizer would learn nothing from a second target: under it, no vector reaches a buffer.
#ifdef ABSL_HAVE_THREAD_SANITIZER
#define HWY_COMPILE_ONLY_STATIC
#endif

namespace davit::null {

// `avx2` is null if that target is not compiled.
template <typename Pointer>
Pointer ChooseVersion(InstructionSet set, Pointer baseline, std::type_identity_t<Pointer> avx2) {
  return set == InstructionSet::kAvx2 && avx2 != nullptr ? avx2 : baseline;
}

}  // namespace davit::null

// The address of `name` in the namespace of the target for `set`.
#define DAVIT_VERSION_FOR(set, name) \
  ChooseVersion(set, &HWY_STATIC_DISPATCH(name), HWY_CHOOSE_AVX2(name))

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_SIMD_TARGETS_H_
