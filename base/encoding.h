// Values to bytes and back, for the disk cache. Only the build that wrote them reads them, so the
// form has no version. Decoding any bytes is safe, and takes memory in proportion to them.
//
// It covers unsigned integers, bools, enumerations, strings, optionals, arrays, vectors, and the
// structs that DAVIT_ENCODE_FIELDS names. An enumeration's range is its reader's to check.

#ifndef DAVIT_BASE_ENCODING_H_
#define DAVIT_BASE_ENCODING_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/fingerprint.h"

// Used in the namespace davit. It names every field in order, and stops compiling when the struct
// gains one, so that none is lost on its way through the cache.
#define DAVIT_ENCODE_FIELDS(Struct, ...)                   \
  template <>                                              \
  struct EncodedFields<Struct> {                           \
    static void Visit(auto& whole_struct, auto& visitor) { \
      auto& [__VA_ARGS__] = whole_struct;                  \
      visitor(__VA_ARGS__);                                \
    }                                                      \
  }

namespace davit {

template <typename Struct>
struct EncodedFields;

DAVIT_ENCODE_FIELDS(Fingerprint, high, low);

class Encoder {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (Put(values), ...);
  }

  std::string& bytes() { return bytes_; }

 private:
  // Seven bits to a byte, lowest first.
  void PutNumber(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
  }

  template <typename T>
  void Put(const T& value) {
    if constexpr (std::unsigned_integral<T> || std::is_enum_v<T>) {
      PutNumber(static_cast<uint64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
      PutNumber(value.size());
      bytes_ += value;
    } else if constexpr (requires { value.has_value(); }) {
      Put(value.has_value());
      if (value.has_value()) Put(*value);
    } else if constexpr (std::ranges::range<T>) {
      PutNumber(value.size());
      for (const auto& element : value) Put(element);
    } else {
      EncodedFields<T>::Visit(value, *this);
    }
  }

  std::string bytes_;
};

class Decoder {
 public:
  explicit Decoder(absl::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (Take(values), ...);
  }

  // Whether all was read well, and nothing is left.
  bool finished() const { return !failed_ && rest_.empty(); }

 private:
  // Above the nesting of any kernel, and within any thread's stack.
  static constexpr uint32_t kMaxDepth = 2048;

  // Zero once anything has failed.
  uint64_t TakeNumber(uint64_t most) {
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64 && !failed_ && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      number |= uint64_t{byte & 0x7fU} << shift;
      if (number > most) break;
      if (byte < 0x80) return number;
    }
    failed_ = true;
    return 0;
  }

  // Each element takes at least a byte.
  size_t TakeCount() {
    const uint64_t count = TakeNumber(UINT64_MAX);
    failed_ |= count > rest_.size();
    return failed_ ? 0 : count;
  }

  template <typename Vector>
  void TakeVector(Vector& vector) {
    failed_ |= ++depth_ > kMaxDepth;
    vector.clear();
    for (size_t left = TakeCount(); left > 0 && !failed_; --left) Take(vector.emplace_back());
    --depth_;
  }

  template <typename T>
  void Take(T& value) {
    if constexpr (std::unsigned_integral<T>) {
      value = static_cast<T>(TakeNumber(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(TakeNumber(std::numeric_limits<std::underlying_type_t<T>>::max()));
    } else if constexpr (std::same_as<T, std::string>) {
      const size_t size = TakeCount();
      value.assign(rest_.data(), size);
      rest_.remove_prefix(size);
    } else if constexpr (requires { value.has_value(); }) {
      value.reset();
      if (TakeNumber(1) == 1) Take(value.emplace());
    } else if constexpr (requires { value.emplace_back(); }) {
      TakeVector(value);
    } else if constexpr (std::ranges::range<T>) {
      const size_t count = TakeCount();
      failed_ |= count != value.size();
      for (auto& element : value) Take(element);
    } else {
      EncodedFields<T>::Visit(value, *this);
    }
  }

  absl::string_view rest_;
  uint32_t depth_ = 0;
  bool failed_ = false;
};

template <typename... Values>
std::string Encode(const Values&... values) {
  Encoder encoder;
  encoder(values...);
  return std::move(encoder.bytes());
}

// False, with `values` unspecified, unless `bytes` holds just these.
template <typename... Values>
bool Decode(absl::string_view bytes, Values&... values) {
  Decoder decoder(bytes);
  decoder(values...);
  return decoder.finished();
}

}  // namespace davit

#endif  // DAVIT_BASE_ENCODING_H_
