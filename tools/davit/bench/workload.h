// One problem, stated once for Davit and for its baselines.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_WORKLOAD_H_
#define DAVIT_TOOLS_DAVIT_BENCH_WORKLOAD_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "davit/setting.hpp"

namespace davit::cli {

// What a rate is made of: `value` divided by seconds is in `unit`.
struct Amount {
  double value = 0;
  const char* unit = nullptr;
};

// Buffers are 32-bit words, whatever they hold. The kernel's bindings are the inputs, then the
// output.
struct Workload {
  using Words = std::vector<uint32_t>;

  std::string kernel;  // The embedded KERNEL.comp, and its twin's name in twins.cu.
  std::string description;
  Amount amount;
  uint32_t groups = 0;  // Along x.
  uint32_t group_size = 0;
  std::vector<Setting> parameters;
  Words twin_arguments;  // Those that follow the pointers.
  std::vector<Words> inputs;
  size_t output_words = 0;

  // The same work as a plain C++ loop.
  std::function<void(const std::vector<Words>& inputs, Words& output)> loop;
  std::function<bool(const std::vector<Words>& inputs, const Words& output)> is_right;

  // An output to start from, in which no check takes a word for a result.
  Words BlankOutput() const { return Words(output_words, UINT32_MAX); }
};

inline float AsFloat(uint32_t word) { return std::bit_cast<float>(word); }
inline uint32_t AsWord(float value) { return std::bit_cast<uint32_t>(value); }

// Uniform from -1 to 1.
Workload::Words RandomFloats(size_t count, uint32_t seed);

Workload SaxpyWorkload(uint32_t count);
Workload MatmulWorkload(uint32_t side);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_WORKLOAD_H_
