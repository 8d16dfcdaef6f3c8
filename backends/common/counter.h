// A statistic that any thread may raise or read.

#ifndef DAVIT_BACKENDS_COMMON_COUNTER_H_
#define DAVIT_BACKENDS_COMMON_COUNTER_H_

#include <atomic>
#include <cstdint>

namespace davit::backend {

class Counter {
 public:
  void Add(uint64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
  // Cheaper, for a counter that one thread raises at a time.
  void AddAlone(uint64_t amount) { value_.store(value() + amount, std::memory_order_relaxed); }
  void Subtract(uint64_t amount) { value_.fetch_sub(amount, std::memory_order_relaxed); }
  uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_ = 0;
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_COUNTER_H_
