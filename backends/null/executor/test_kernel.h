// Runs IR text, for the executor's tests.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_TEST_KERNEL_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_TEST_KERNEL_H_

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/lowering.h"
#include "base/thread_pool.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"

namespace davit::null {

using Words = std::vector<uint32_t>;

template <typename T>
std::span<std::byte> Bound(std::vector<T>& values) {
  return std::as_writable_bytes(std::span(values));
}

struct TestOptions {
  Launch launch;  // Without its buffers.
  uint32_t threads = 1;
  InstructionSet set = HostInstructionSet();
};

inline void RunModule(const ir::Module& module, const std::vector<std::span<std::byte>>& buffers,
                      TestOptions options = {}) {
  const auto code = LowerToSteps(module, options.set);
  ASSERT_TRUE(code.ok()) << code.status();
  ThreadPool pool(options.threads);
  options.launch.buffers = buffers;
  ASSERT_EQ(RunGrid(*code, options.launch, pool), absl::OkStatus());
}

inline void RunText(absl::string_view text, const std::vector<std::span<std::byte>>& buffers,
                    const TestOptions& options = {}) {
  const auto module = ir::Parse(text);
  ASSERT_TRUE(module.ok()) << module.status();
  RunModule(*module, buffers, options);
}

// `value(i)` for each i below `count`.
template <typename Function>
Words Tabulate(uint32_t count, Function value) {
  Words words(count);
  for (uint32_t i = 0; i < count; ++i) words[i] = value(i);
  return words;
}

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_TEST_KERNEL_H_
