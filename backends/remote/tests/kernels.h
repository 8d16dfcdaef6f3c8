// The kernels and the data that the tests and the benchmark share.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_KERNELS_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_KERNELS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "davit/davit.hpp"

namespace davit::remote {

using Words = std::vector<uint32_t>;

inline constexpr uint64_t kMebibyte = 1 << 20;

inline Words RandomWords(uint64_t count, uint32_t seed) {
  std::minstd_rand random(seed + 1);
  Words words(count);
  for (uint32_t& word : words) word = static_cast<uint32_t>(random());
  return words;
}

// y = x * factor + 1.
inline const Program& ScaleProgram() {
  static const Program program = Program::from_source(R"(#version 450
      layout(local_size_x = 256) in;
      layout(binding = 0) readonly buffer X { uint x[]; };
      layout(binding = 1) writeonly buffer Y { uint y[]; };
      layout(push_constant) uniform Parameters { uint factor; };
      void main() { y[gl_GlobalInvocationID.x] = x[gl_GlobalInvocationID.x] * factor + 1; })",
                                                      "scale.comp");
  return program;
}

inline Pipeline ScalePipeline(const Device& device) {
  return device.create_pipeline(ScaleProgram(), {.output_cache = OutputCache::kOff});
}

inline LaunchPlan ScaleLaunch(uint64_t count, uint32_t factor) {
  return {.element_count = count, .parameters = Parameters::of(factor)};
}

inline Words Scaled(Words words, uint32_t factor) {
  for (uint32_t& word : words) word = word * factor + 1;
  return words;
}

// Whether a small dispatch gives the right result.
inline bool Computes(const Device& device) {
  const Words x = RandomWords(100, 1);
  Words y(x.size());
  dispatch_into(ScalePipeline(device), ScaleLaunch(x.size(), 3), {x}, {y});
  return y == Scaled(x, 3);
}

// Runs for as long as the word that it is given is zero.
inline const Program& SpinProgram() {
  static const Program program = Program::from_source(R"(#version 450
      layout(binding = 0) coherent buffer Gate { uint gate[]; };
      void main() { while (atomicAdd(gate[0], 0) == 0) {} })",
                                                      "spin.comp");
  return program;
}

// Work that ends only when `gate`, a new buffer of one word, is written.
inline Ticket StartSpinning(const Device& device, const Queue& queue, const Buffer& gate) {
  const Pipeline spin = device.create_pipeline(SpinProgram());
  return queue.submit(CommandList().dispatch(spin, {.grid = {1}}, {gate}));
}

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_KERNELS_H_
