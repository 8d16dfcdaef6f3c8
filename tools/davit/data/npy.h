// NumPy's .npy format, versions 1 to 3.

#ifndef DAVIT_TOOLS_DAVIT_DATA_NPY_H_
#define DAVIT_TOOLS_DAVIT_DATA_NPY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "davit/scalar.hpp"
#include "tools/davit/data/host_memory.h"

namespace davit::cli {

// The type of an array's items: a scalar, a complex number, or a record of those.
struct Dtype {
  static Dtype Of(ScalarType type);

  // Scalars that follow one another in an item.
  struct Run {
    uint64_t offset;
    uint64_t count;
    ScalarType type;
    bool big_endian;  // In the file.
  };

  std::string name;         // "float32", "complex64" or "structured".
  std::string description;  // The little-endian form, as a header spells it.
  uint64_t item_bytes = 0;
  bool is_record = false;
  std::vector<Run> runs;
};

struct NpyLayout {
  Dtype dtype;
  std::vector<uint64_t> shape;
};

struct NpyArray {
  NpyLayout layout;
  HostMemory data;  // Little-endian and in C order, whatever the file had.
};

bool HasNpyExtension(const std::string& path);
bool HasNpyMagic(const HostMemory& file);

// Throws a Failure that starts with `path`.
NpyArray DecodeNpy(HostMemory file, const std::string& path);

// All that comes before the data in a file.
std::string EncodeNpyHeader(const NpyLayout& layout);

// "(2, 3)".
std::string FormatShape(const std::vector<uint64_t>& shape);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_NPY_H_
