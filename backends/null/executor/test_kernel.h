// Runs IR text, for the executor's tests.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_TEST_KERNEL_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_TEST_KERNEL_H_

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "backends/null/executor/grid.h"
#include "backends/null/executor/instruction_set.h"
#include "backends/null/executor/kernel.h"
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

// Those that this processor runs.
inline std::vector<InstructionSet> InstructionSets() {
  std::vector<InstructionSet> sets = {InstructionSet::kBaseline, InstructionSet::kAvx2};
  std::erase_if(sets, [](InstructionSet set) { return set > HostInstructionSet(); });
  return sets;
}

struct TestOptions {
  Launch launch = {};  // Without its buffers.
  uint32_t threads = 1;
  InstructionSet set = HostInstructionSet();
  bool as_written = false;  // No pass runs, and no workgroups are batched.
};

inline void RunModule(const ir::Module& module, const std::vector<std::span<std::byte>>& buffers,
                      TestOptions options = {}) {
  ThreadPool pool(options.threads);
  options.launch.buffers = buffers;
  if (options.as_written) {
    const auto code = LowerToSteps(module, options.set);
    ASSERT_TRUE(code.ok()) << code.status();
    ASSERT_EQ(RunGrid(*code, options.launch, pool), absl::OkStatus());
    return;
  }
  const auto kernel = Kernel::Create(module, options.set);
  ASSERT_TRUE(kernel.ok()) << kernel.status();
  ASSERT_EQ((*kernel)->Run(options.launch, pool), absl::OkStatus());
}

inline void RunText(absl::string_view text, const std::vector<std::span<std::byte>>& buffers,
                    const TestOptions& options = {}) {
  const auto module = ir::Parse(text);
  ASSERT_TRUE(module.ok()) << module.status();
  RunModule(*module, buffers, options);
}

// Runs `text` as written on the baseline, which has only the general steps, and expects every other
// way to leave the same in the buffers. Returns what that is.
inline std::vector<Words> ExpectAllWaysAgree(absl::string_view text,
                                             const std::vector<Words>& buffers,
                                             const Launch& launch = {}) {
  const auto module = ir::Parse(text);
  EXPECT_TRUE(module.ok()) << module.status() << text;
  const auto run = [&](InstructionSet set, bool as_written) {
    std::vector<Words> copies = buffers;
    std::vector<std::span<std::byte>> bound(copies.size());
    std::ranges::transform(copies, bound.begin(), Bound<uint32_t>);
    if (module.ok()) {
      RunModule(*module, bound, {.launch = launch, .set = set, .as_written = as_written});
    }
    return copies;
  };
  std::vector<Words> expected = run(InstructionSet::kBaseline, /*as_written=*/true);
  for (const InstructionSet set : InstructionSets()) {
    EXPECT_TRUE(run(set, /*as_written=*/false) == expected) << text;
    if (set == InstructionSet::kBaseline) continue;
    EXPECT_TRUE(run(set, /*as_written=*/true) == expected) << text;
  }
  return expected;
}

inline Words RandomWords(uint32_t count, uint32_t seed) {
  Words words(count);
  std::ranges::generate(words, std::mt19937(seed));
  return words;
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
