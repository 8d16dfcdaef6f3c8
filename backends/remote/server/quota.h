// What one client may hold of something.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_QUOTA_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_QUOTA_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

namespace davit::remote {

class Quota {
 public:
  // Gives its amount back when it is destroyed, which must be before its quota is.
  class Share {
   public:
    Share() = default;
    Share(Share&& other) noexcept
        : quota_(std::exchange(other.quota_, nullptr)), amount_(other.amount_) {}
    Share& operator=(Share&& other) noexcept {
      std::swap(quota_, other.quota_);
      std::swap(amount_, other.amount_);
      return *this;
    }
    ~Share() {
      if (quota_ != nullptr) quota_->used_ -= amount_;
    }

   private:
    friend class Quota;
    Share(Quota& quota, uint64_t amount) : quota_(&quota), amount_(amount) {}

    Quota* quota_ = nullptr;
    uint64_t amount_ = 0;
  };

  explicit Quota(uint64_t limit) : limit_(limit) {}

  std::optional<Share> Take(uint64_t amount) {
    uint64_t before = used_;
    do {
      if (amount > limit_ - before) return std::nullopt;
    } while (!used_.compare_exchange_weak(before, before + amount));
    return Share(*this, amount);
  }

  uint64_t limit() const { return limit_; }
  uint64_t used() const { return used_; }

 private:
  const uint64_t limit_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_QUOTA_H_
