// Values given by name: parameters and specialisation constants.

#ifndef DAVIT_SETTING_HPP_
#define DAVIT_SETTING_HPP_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "davit/error.hpp"
#include "davit/scalar.hpp"
#include "davit/views.hpp"

namespace davit::inline v1 {

// A name from the kernel, or a number: that of a binding, a constant's id, or a parameter's
// position. "3" and 3 are the same key.
class Key {
 public:
  Key(std::string name) : text_(std::move(name)) {}
  Key(std::string_view name) : text_(name) {}
  Key(const char* name) : text_(name) {}
  template <std::integral T>
  Key(T number) : text_(std::to_string(number)) {}

  const std::string& text() const { return text_; }
  std::optional<uint32_t> number() const { return detail::parse_whole<uint32_t>(text_); }

 private:
  std::string text_;
};

// A value that is passed as its bytes: a struct, a union, a __half, an enumerator.
template <typename T>
concept Opaque = Plain<T> && !std::is_array_v<T> && !std::convertible_to<T, Scalar>;

// {"alpha", 2.5}, {3, true}, or for a vector or an array, {"origin", {0, 0, 1}}.
struct Setting {
  Setting(Key name, Scalar value) : key(std::move(name)), values{value} {}
  Setting(Key name, std::initializer_list<Scalar> list) : key(std::move(name)), values(list) {}
  Setting(Key name, std::vector<Scalar> list) : key(std::move(name)), values(std::move(list)) {}
  // These are copied unconverted, and must be exactly as long as the kernel's parameter.
  Setting(Key name, Bytes source)
      : key(std::move(name)), bytes(std::in_place, source.span().begin(), source.span().end()) {}
  template <Opaque T>
  Setting(Key name, const T& value) : Setting(std::move(name), Bytes::of(value)) {}

  Key key;
  std::vector<Scalar> values;
  std::optional<std::vector<std::byte>> bytes;  // In place of `values`.
};

namespace detail {

// `kind` is "parameter" or "constant".
inline uint64_t bits_for(const char* kind, const Key& key, ScalarType type, const Scalar& value) {
  if (const std::optional<uint64_t> bits = value.to_bits(type)) return *bits;
  reject(std::string(kind) + " \"" + key.text() + "\" is of type " + std::string(name_of(type)) +
         ", which cannot hold " + value.to_string());
}

inline void check_count(const char* kind, const Setting& setting, uint32_t count) {
  if (setting.values.size() == count) return;
  reject(std::string(kind) + " \"" + setting.key.text() + "\" takes " + std::to_string(count) +
         (count == 1 ? " value, not " : " values, not ") + std::to_string(setting.values.size()));
}

// The bytes of `count` scalars of `width` bytes each. kMixed takes each value as it comes.
inline std::vector<std::byte> encode(const char* kind, const Setting& setting, ScalarType type,
                                     uint32_t width, uint32_t count) {
  const size_t length = size_t{width} * count;
  if (setting.bytes) {
    if (setting.bytes->size() == length) return *setting.bytes;
    reject(std::string(kind) + " \"" + setting.key.text() + "\" has " + std::to_string(length) +
           " bytes, but its value has " + std::to_string(setting.bytes->size()));
  }
  check_count(kind, setting, count);
  std::vector<std::byte> bytes;
  bytes.reserve(length);
  for (const Scalar& value : setting.values) {
    const uint64_t bits = bits_for(
        kind, setting.key, type == ScalarType::kMixed ? value.natural_type(width) : type, value);
    for (uint32_t index = 0; index < width; ++index) {
      bytes.push_back(static_cast<std::byte>(bits >> (8 * index)));
    }
  }
  return bytes;
}

// Says what there is, by `label(item)`, when `key` is not among `items`.
template <typename Items, typename Label>
[[noreturn]] void reject_key(const char* kind, const Key& key, const Items& items, Label label) {
  std::string known;
  for (const auto& item : items) known += (known.empty() ? "" : ", ") + label(item);
  // A bare number would read as a count.
  if (!known.empty() && known[0] >= '0' && known[0] <= '9')
    known.insert(0, kind + std::string(" "));
  reject(std::string("the kernel has no ") + kind + " \"" + key.text() + "\"; it has " +
         (known.empty() ? "none" : known));
}

}  // namespace detail

}  // namespace davit::inline v1

#endif  // DAVIT_SETTING_HPP_
