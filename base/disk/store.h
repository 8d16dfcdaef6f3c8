// The disk cache: bytes under keys, shared by libdavit, the plugins and any number of processes.
//
// No call waits for another thread or process. An entry appears whole or not at all, and whatever
// else is found under its name is a miss.

#ifndef DAVIT_BASE_DISK_STORE_H_
#define DAVIT_BASE_DISK_STORE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/fingerprint.h"

namespace davit::disk {

inline constexpr uint64_t kDefaultBudget = uint64_t{1} << 30;

struct Usage {
  uint64_t entries = 0;
  uint64_t bytes = 0;  // In whole blocks, as the budget counts them.
};

class Store {
 public:
  // As $DAVIT_CACHE_DIR and $DAVIT_CACHE_BYTES are now. Fails for a bad value, and opens no file.
  static absl::StatusOr<Store> FromEnvironment();

  Store() = default;  // Off.
  explicit Store(std::string root, uint64_t budget = kDefaultBudget)
      : root_(std::move(root)), budget_(budget) {}

  bool enabled() const { return !root_.empty(); }
  const std::string& root() const { return root_; }
  uint64_t budget() const { return budget_; }

  // Whether there is an entry and `accept` took its payload.
  bool Read(const Fingerprint& key, absl::FunctionRef<bool(absl::string_view)> accept) const;
  // Replaces any entry of that key. A caller that only hopes to save time ignores the error.
  absl::Status Write(const Fingerprint& key, absl::string_view payload) const;

  absl::StatusOr<Usage> Measure() const;
  absl::Status Clear() const;

 private:
  std::string root_;
  uint64_t budget_ = 0;
};

}  // namespace davit::disk

#endif  // DAVIT_BASE_DISK_STORE_H_
