// What an array's items are, in the terms of DLPack, the buffer protocol and Davit's plans.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_ITEM_TYPE_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_ITEM_TYPE_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <string>

#include "davit/scalar.hpp"

namespace davit::python {

struct ItemType {
  // The first ones are DLPack's codes.
  enum Code : uint8_t {
    kInt = 0,
    kUint = 1,
    kFloat = 2,
    kBfloat = 4,
    kComplex = 5,
    kBool = 6,
    kOther = 252,    // Plain data of several types, or of one that has no code.
    kSwapped = 253,  // In the other byte order.
    kObjects = 254,  // Pointers to Python objects.
  };

  // kOther for a type that the plan does not know.
  static ItemType Of(ScalarType type);
  // A record whose fields are all of one type is of that type.
  static ItemType OfFormat(const char* format);
  static ItemType OfDtype(nanobind::handle dtype);

  // As NumPy has it: "float32".
  std::string Name() const;
  bool operator==(const ItemType&) const = default;

  uint8_t code = kOther;
  uint8_t bits = 0;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_ITEM_TYPE_H_
