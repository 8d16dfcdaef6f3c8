// Learning that work has ended: time limits for waits, and callbacks.

#ifndef DAVIT_COMPLETION_HPP_
#define DAVIT_COMPLETION_HPP_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>
#include <utility>

#include "davit/davit.h"
#include "davit/error.hpp"

namespace davit::inline v1 {

// Any std::chrono duration. A negative one polls, and one of centuries has no limit.
struct Timeout {
  template <typename Count, typename Period>
  Timeout(std::chrono::duration<Count, Period> duration) {
    const double count = std::chrono::duration<double, std::nano>(duration).count();
    if (count > 0) nanoseconds = count < 0x1p63 ? static_cast<uint64_t>(count) : DAVIT_FOREVER;
  }

  uint64_t nanoseconds = 0;
};

// Gets null if the work succeeded. It runs on a thread of Davit, where an exception that leaves it
// ends the process.
using Callback = std::function<void(const Error* failure)>;

namespace detail {

// Owns a callback until libdavit has accepted it.
class PendingCallback {
 public:
  explicit PendingCallback(Callback callback)
      : callback_(std::make_unique<Callback>(std::move(callback))) {
    if (!*callback_) reject("the callback is empty");
  }

  static DavitCallback function() { return call_and_destroy; }
  void* context() const { return callback_.get(); }
  // Takes the result of the function that was given the two above.
  void hand_over(DavitError* error) {
    check(error);
    std::ignore = callback_.release();
  }
  void call_now() const { (*callback_)(nullptr); }

 private:
  // NOLINTNEXTLINE(bugprone-exception-escape): as Callback says.
  static void call_and_destroy(void* context, const DavitError* error) noexcept {
    const std::unique_ptr<Callback> callback(static_cast<Callback*>(context));
    if (error == nullptr) return (*callback)(nullptr);
    const Error failure(static_cast<Code>(error->code), error->message);
    (*callback)(&failure);
  }

  std::unique_ptr<Callback> callback_;
};

}  // namespace detail

}  // namespace davit::inline v1

#endif  // DAVIT_COMPLETION_HPP_
