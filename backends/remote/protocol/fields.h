// What the conversions share: text, triples and arrays.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_FIELDS_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_FIELDS_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "backends/remote/protocol/convert.h"

namespace davit::remote {

inline const char* TextOrEmpty(const char* text) { return text == nullptr ? "" : text; }

template <typename Repeated>
uint32_t CountOf(const Repeated& field) {
  return static_cast<uint32_t>(field.size());
}

template <typename T, typename Repeated>
void EncodeTriple(const T (&triple)[3], Repeated* field) {
  field->Add(triple, triple + 3);
}

template <typename T, typename Repeated>
void DecodeTriple(const Repeated& field, T (&triple)[3]) {
  if (field.size() > 3) throw Error(Code::kInvalidArgument, "a message has more than three axes");
  std::copy(field.begin(), field.end(), triple);
}

template <typename Repeated, typename DecodeOne>
auto* DecodeArray(const Repeated& field, Arena& arena, DecodeOne decode) {
  auto* const array = arena.Array<decltype(decode(field[0]))>(field.size());
  for (int index = 0; index < field.size(); ++index) array[index] = decode(field[index]);
  return array;
}

template <typename Repeated>
const char* const* DecodeTexts(const Repeated& field, Arena& arena) {
  return DecodeArray(field, arena, [](const std::string& text) { return text.c_str(); });
}

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_FIELDS_H_
