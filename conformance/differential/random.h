// Random choices that are the same with every compiler and standard library.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_RANDOM_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_RANDOM_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace davit::differential {

// The standard fixes the engine's output, but not that of its distributions. Nor does it fix the
// order of a call's arguments or an operator's operands, so never draw in two of them.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  uint32_t Word() { return static_cast<uint32_t>(Bits()); }
  uint32_t Below(size_t bound) { return static_cast<uint32_t>(Bits() % bound); }
  bool OneIn(uint32_t count) { return Below(count) == 0; }

  template <typename T>
  T Among(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  template <typename T>
  T Among(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_RANDOM_H_
