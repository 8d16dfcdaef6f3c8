// What a thread is doing, for the trace file and for NVTX.

#ifndef DAVIT_DRIVER_API_TRACE_SPAN_H_
#define DAVIT_DRIVER_API_TRACE_SPAN_H_

#include <atomic>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "davit/abi_base.h"
#include "driver_api/trace/event.h"

namespace davit::driver::trace {

namespace internal {
inline std::atomic<bool> is_on = false;
}

// Whether there is a trace file or a profiler. It never turns off again.
inline bool IsOn() { return internal::is_on.load(std::memory_order_relaxed); }

// Looks for a profiler and for DAVIT_TRACE. For the calls that a host can make with no handle.
absl::Status Start();

enum class Shown : uint8_t {
  kAlways,
  // Or if it fails. For work, which has a better name than its call's, and for mere queries.
  kOnceNamed,
};

class Span {
 public:
  // Runs `body` in a span, as the body of a C function. `call` is a literal.
  static DavitError* Run(const char* call, Shown shown,
                         absl::FunctionRef<absl::Status()> body) noexcept;

  // That of the call that the thread is in. Null if tracing is off.
  static Span* Current() { return IsOn() ? Innermost() : nullptr; }

  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;

  // A range cannot be renamed, so in NVTX this starts one, which lasts as long as the span.
  void Name(absl::string_view name);
  void NameByCall() { Name(event_.category); }
  // "call: subject".
  void NameSubject(absl::string_view subject);
  Details& details() { return event_.details; }

 private:
  explicit Span(const char* call) noexcept;
  ~Span();

  static Span* Innermost();
  void End(const DavitError* error);

  Span* const outer_;
  Event event_;
  int ranges_ = 0;
};

// Names and gives the current span, unless the wait is a poll: a host may spin on those.
inline Span* NameWait(uint64_t timeout_ns) {
  Span* span = Span::Current();
  if (span == nullptr || timeout_ns == 0) return nullptr;
  span->NameByCall();
  return span;
}

// An instant on the thread's track.
void Mark(Event event);

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_SPAN_H_
