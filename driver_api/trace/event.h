// Events in Chrome's trace format.

#ifndef DAVIT_DRIVER_API_TRACE_EVENT_H_
#define DAVIT_DRIVER_API_TRACE_EVENT_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace davit::driver::trace {

// Nanoseconds on the monotonic clock, which all of a machine's processes share.
int64_t Now();

// As much of a label or a message as a trace keeps.
std::string Shortened(absl::string_view text);

// What a viewer shows of a selected event. Keys are literals that need no escaping. These may be
// called once work has been accepted, so without the memory for a detail they leave it out.
class Details {
 public:
  Details& Add(const char* key, uint64_t number) noexcept;
  // Leaves out empty text. It need not be UTF-8.
  Details& Add(const char* key, absl::string_view text) noexcept;
  Details& AddAxes(const char* key, const std::array<uint64_t, 3>& sizes) noexcept;
  Details& Add(const Details& others) noexcept;

  const std::string& members() const { return members_; }

 private:
  template <typename Format>
  Details& Append(Format format) noexcept;

  std::string members_;  // Of a JSON object.
};

struct Event {
  std::string name;
  const char* category = "";
  Details details;
  int64_t start = 0;
  std::optional<int64_t> end;  // Without one, it is an instant.
};

// These give JSON objects. A track is a thread's id, or a number that no thread has.
std::string FormatEvent(const Event& event, int process, int64_t track);
std::string FormatTrackName(absl::string_view name, int process, int64_t track);
std::string FormatProcessName(absl::string_view name, int process);

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_EVENT_H_
