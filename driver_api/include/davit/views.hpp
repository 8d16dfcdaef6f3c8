// Borrowed arguments. Like std::string_view, each must not outlive what it was made from.

#ifndef DAVIT_VIEWS_HPP_
#define DAVIT_VIEWS_HPP_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <type_traits>

#include "davit/abi_base.h"

namespace davit::inline v1 {

// A value that means the same on a device.
template <typename T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::view<T> &&
                !std::derived_from<T, DavitBytes> && !std::derived_from<T, DavitMutableBytes>;

// A vector, array, span or string of such values.
template <typename Range>
concept PlainRange = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                     Plain<std::ranges::range_value_t<Range>>;

// Host memory that is read.
struct Bytes : DavitBytes {
  Bytes() : DavitBytes{} {}
  Bytes(const void* start, uint64_t length) : DavitBytes{start, length} {}
  template <PlainRange Range>
  Bytes(const Range& range)
      : DavitBytes{std::ranges::data(range),
                   std::ranges::size(range) * sizeof(std::ranges::range_value_t<Range>)} {}

  // One value, such as the struct of a uniform block.
  template <Plain T>
  static Bytes of(const T& value) {
    return {&value, sizeof(T)};
  }

  std::span<const std::byte> span() const { return {static_cast<const std::byte*>(data), size}; }
};

// Host memory that is written.
struct MutableBytes : DavitMutableBytes {
  MutableBytes() : DavitMutableBytes{} {}
  MutableBytes(void* start, uint64_t length) : DavitMutableBytes{start, length} {}
  template <PlainRange Range>
    requires std::ranges::borrowed_range<Range> &&
             std::ranges::output_range<Range, std::ranges::range_value_t<Range>>
  MutableBytes(Range&& range)  // NOLINT(bugprone-forwarding-reference-overload)
      : DavitMutableBytes{std::ranges::data(range),
                          std::ranges::size(range) * sizeof(std::ranges::range_value_t<Range>)} {}

  template <Plain T>
  static MutableBytes of(T& value) {
    return {&value, sizeof(T)};
  }
};

// An argument that takes `{a, b}` as well as a vector, array or span.
template <typename T>
class List {
 public:
  List() = default;
  List(std::initializer_list<T> items) : items_(items.begin(), items.size()) {}
  template <std::ranges::contiguous_range Range>
    requires std::same_as<std::ranges::range_value_t<Range>, T>
  List(const Range& items) : items_(items) {}

  const T* data() const { return items_.data(); }
  uint32_t size() const { return static_cast<uint32_t>(items_.size()); }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + items_.size(); }

 private:
  std::span<const T> items_;
};

// Arrays of these are passed to C as they are.
static_assert(sizeof(Bytes) == sizeof(DavitBytes));
static_assert(sizeof(MutableBytes) == sizeof(DavitMutableBytes));

}  // namespace davit::inline v1

#endif  // DAVIT_VIEWS_HPP_
