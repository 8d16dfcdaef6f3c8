// Ownership of C handles. Not part of the API.

#ifndef DAVIT_HANDLE_HPP_
#define DAVIT_HANDLE_HPP_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>

#include "davit/davit.h"

namespace davit::inline v1::detail {

inline const DavitApi& api() {
  static const DavitApi& table = *davit_api();
  return table;
}

// A destructor has nobody to tell, and a lost device is reported by every other call.
template <auto kDestroy>
struct Destroyer {
  template <typename Object>
  void operator()(Object* handle) const noexcept {
    if (DavitError* error = (api().*kDestroy)(handle)) error->destroy(error);
  }
};

template <typename Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

// Zero but for its size.
template <typename Descriptor>
Descriptor blank() {
  Descriptor descriptor{};
  descriptor.size = sizeof(Descriptor);
  return descriptor;
}

template <typename Descriptor>
const Descriptor& element(const Descriptor* array, uint32_t stride, size_t index) {
  return *reinterpret_cast<const Descriptor*>(reinterpret_cast<const char*>(array) +
                                              index * stride);
}

inline const char* unless_empty(const std::string& label) {
  return label.empty() ? nullptr : label.c_str();
}

inline std::string text(const char* characters) { return characters == nullptr ? "" : characters; }

}  // namespace davit::inline v1::detail

#endif  // DAVIT_HANDLE_HPP_
