#include "driver_api/trace/event.h"

#include <chrono>
#include <cstddef>
#include <new>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace davit::driver::trace {
namespace {

// The bytes in the first character of `text`, or zero if it is not UTF-8.
size_t CharacterLength(absl::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<uint32_t, 5> kLowestByLength = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < kLowestByLength[length] || code > 0x10ffff || is_surrogate ? 0 : length;
}

std::string JsonString(absl::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    if (length == 0) {
      quoted += "\\ufffd";
    } else if (static_cast<uint8_t>(text[0]) < ' ') {
      absl::StrAppendFormat(&quoted, "\\u%04x", static_cast<int>(text[0]));
    } else {
      if (text[0] == '"' || text[0] == '\\') quoted += '\\';
      absl::StrAppend(&quoted, text.substr(0, length));
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  quoted += '"';
  return quoted;
}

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
