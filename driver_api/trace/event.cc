#include "driver_api/trace/event.h"

#include <chrono>
#include <cstddef>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "driver_api/json_string.h"

namespace davit::driver::trace {
namespace {

// `nanoseconds` is not negative.
std::string InMicroseconds(int64_t nanoseconds) {
  return absl::StrCat(nanoseconds / 1000, ".", absl::Dec(nanoseconds % 1000, absl::kZeroPad3));
}

std::string FormatMetadata(const char* kind, absl::string_view name, int process, int64_t track) {
  return absl::StrFormat(R"({"name":"%s","ph":"M","pid":%d,"tid":%d,"args":{"name":%s}})", kind,
                         process, track, JsonString(name));
}

}  // namespace

int64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string Shortened(absl::string_view text) {
  constexpr size_t kLongestText = 2000;
  return absl::StrCat(text.substr(0, kLongestText), text.size() > kLongestText ? "..." : "");
}

template <typename Format>
Details& Details::Append(Format format) noexcept {
  try {
    absl::StrAppend(&members_, members_.empty() ? "" : ",", format());
  } catch (const std::bad_alloc&) {
    return *this;
  }
  return *this;
}

Details& Details::Add(const char* key, uint64_t number) noexcept {
  return Append([&] { return absl::StrCat("\"", key, "\":", number); });
}

Details& Details::Add(const char* key, absl::string_view text) noexcept {
  if (text.empty()) return *this;
  return Append([&] { return absl::StrCat("\"", key, "\":", JsonString(Shortened(text))); });
}

Details& Details::AddAxes(const char* key, const std::array<uint64_t, 3>& sizes) noexcept {
  return Append([&] { return absl::StrCat("\"", key, "\":[", absl::StrJoin(sizes, ","), "]"); });
}

Details& Details::Add(const Details& others) noexcept {
  return others.members_.empty() ? *this : Append([&] { return others.members_; });
}

std::string FormatEvent(const Event& event, int process, int64_t track) {
  const std::string phase =
      event.end ? absl::StrCat(R"("X","dur":)", InMicroseconds(*event.end - event.start))
                : R"("i","s":"t")";
  return absl::StrCat(R"({"name":)", JsonString(event.name), R"(,"cat":")", event.category,
                      R"(","ph":)", phase, R"(,"ts":)", InMicroseconds(event.start), R"(,"pid":)",
                      process, R"(,"tid":)", track, R"(,"args":{)", event.details.members(), "}}");
}

std::string FormatTrackName(absl::string_view name, int process, int64_t track) {
  return FormatMetadata("thread_name", name, process, track);
}

std::string FormatProcessName(absl::string_view name, int process) {
  return FormatMetadata("process_name", name, process, process);
}

}  // namespace davit::driver::trace
