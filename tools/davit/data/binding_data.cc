#include "tools/davit/data/binding_data.h"

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "davit/plan.hpp"
#include "davit/scalar.hpp"
#include "tools/davit/data/host_memory.h"
#include "tools/davit/data/npy.h"
#include "tools/davit/data/values.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

void CheckRecords(const Dtype& dtype, const Binding& binding) {
  const ScalarType wanted = binding.scalar_type;
  for (const Dtype::Run& run : dtype.runs) {
    if (wanted == ScalarType::kMixed || run.type == wanted) continue;
    throw Failure(absl::StrFormat("its structured dtype has a %s field, but %s holds only %s",
                                  FormatType(run.type, 1), DescribeBinding(binding),
                                  FormatType(wanted, 1)));
  }
  if (binding.fixed_bytes != 0 || binding.element_size == 0 || dtype.runs.empty()) return;
  if (dtype.item_bytes % binding.element_size != 0) {
    throw Failure(absl::StrFormat(
        "its structured dtype has %d-byte records, but %s holds %d-byte elements; give the dtype "
        "the kernel's offsets and padding",
        dtype.item_bytes, DescribeBinding(binding), binding.element_size));
  }
}

// With no one type to convert to, the bytes pass as they are. But NumPy's default types are 64 bits
// wide and few kernels' are, so those would nearly always be a mistake.
void CheckForMixedBinding(const Dtype& dtype, const Binding& binding) {
  if (size_of(dtype.runs[0].type) < 8 || binding.element_size == 1) return;
  throw Failure(absl::StrFormat(
      "dtype %s cannot be converted for %s, which holds several types; save a structured dtype, "
      "or .view(numpy.uint8) if the bytes are already right",
      dtype.name, DescribeBinding(binding)));
}

// Catches rows of three for an array of vec3, whose elements have a fourth scalar of padding.
void CheckRows(const NpyLayout& layout, ScalarType wanted, const Binding& binding) {
  const uint64_t per_element = binding.element_size / size_of(wanted);
  const uint64_t per_item = layout.dtype.runs[0].count;
  if (per_element % per_item != 0) {
    throw Failure(absl::StrFormat(
        "dtype %s does not fit %s, whose elements are not pairs of %s; save one part, or a view "
        "as floats",
        layout.dtype.name, DescribeBinding(binding), FormatType(wanted, 1)));
  }
  if (layout.shape.size() < 2 || per_element == 0) return;
  const uint64_t per_row = layout.shape.back() * per_item;
  if (per_row % per_element == 0 || per_element % per_row == 0) return;
  throw Failure(absl::StrFormat(
      "shape %s has rows of %d values, but each element of %s has room for %d, padding included; "
      "pad the rows, or flatten the array if it is meant to be packed",
      FormatShape(layout.shape), per_row, DescribeBinding(binding), per_element));
}

// Nothing if the value would change.
std::optional<uint64_t> ConvertValue(uint64_t bits, ScalarType held, ScalarType wanted) {
  const Scalar value = Scalar::from_bits(held, bits);
  const std::optional<uint64_t> converted = value.to_bits(wanted);
  if (!converted || Scalar::from_bits(wanted, *converted).to_bits(held) == bits) return converted;
  // These two keep their value without keeping their bits.
  const auto real = std::bit_cast<double>(value.to_bits(ScalarType::kFloat64).value_or(1));
  return std::isnan(real) || real == 0 ? converted : std::nullopt;
}

NpyArray ConvertExactly(const NpyArray& array, ScalarType wanted, const Binding& binding) {
  const Dtype::Run& held = array.layout.dtype.runs[0];
  const std::span<const std::byte> source = array.data.bytes();
  const uint64_t count = source.size() / size_of(held.type);
  NpyArray result = {{Dtype::Of(wanted), array.layout.shape},
                     HostMemory::Zeros(count * size_of(wanted))};
  if (held.count > 1) result.layout.shape.push_back(held.count);
  for (uint64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &source[i * size_of(held.type)], size_of(held.type));
    const std::optional<uint64_t> converted = ConvertValue(bits, held.type, wanted);
    if (!converted) {
      throw Failure(absl::StrFormat(
          "dtype %s does not fit %s, which holds %s: value %d, %s, would change; convert the "
          "array with .astype(numpy.%s)",
          array.layout.dtype.name, DescribeBinding(binding), FormatType(wanted, 1), i,
          Scalar::from_bits(held.type, bits).to_string(), FormatType(wanted, 1)));
    }
    std::memcpy(&result.data.bytes()[i * size_of(wanted)], &*converted, size_of(wanted));
  }
  return result;
}

NpyArray FitArray(NpyArray array, const Binding& binding) {
  const Dtype& dtype = array.layout.dtype;
  const ScalarType wanted = binding.scalar_type;
  if (dtype.is_record) {
    CheckRecords(dtype, binding);
  } else if (wanted == ScalarType::kMixed) {
    CheckForMixedBinding(dtype, binding);
  } else {
    CheckRows(array.layout, wanted, binding);
    if (dtype.runs[0].type != wanted) return ConvertExactly(array, wanted, binding);
  }
  return array;
}

}  // namespace

std::string DescribeBinding(const Binding& binding) {
  std::string text = "binding ";
  if (binding.set != 0) absl::StrAppend(&text, binding.set, ".");
  absl::StrAppend(&text, binding.binding);
  if (!binding.name.empty()) {
    absl::StrAppend(&text, " \"", binding.name, "\"");
  }
  return text;
}

NpyArray FitToBinding(NpyArray array, const Binding& binding, const std::string& path) {
  try {
    return FitArray(std::move(array), binding);
  } catch (const Failure& failure) {
    throw Failure(absl::StrCat(path, ": ", failure.what()));
  }
}

NpyLayout OutputLayout(const Binding& binding, uint64_t size, const NpyLayout* own,
                       std::span<const NpyLayout> others) {
  if (own != nullptr) return *own;
  const bool typed =
      binding.scalar_type != ScalarType::kMixed && size % size_of(binding.scalar_type) == 0;
  const Dtype dtype = Dtype::Of(typed ? binding.scalar_type : ScalarType::kUint8);
  const uint64_t count = size / dtype.item_bytes;
  if (binding.element_size == 0 || binding.fixed_bytes != 0) return {dtype, {count}};

  for (const NpyLayout& other : others) {
    const uint64_t other_count =
        std::accumulate(other.shape.begin(), other.shape.end(), uint64_t{1}, std::multiplies());
    if (typed && other.shape.size() > 1 && other_count == count) return {dtype, other.shape};
  }
  const uint64_t per_element = binding.element_size / dtype.item_bytes;
  if (per_element > 1 && count % per_element == 0)
    return {dtype, {count / per_element, per_element}};
  return {dtype, {count}};
}

}  // namespace davit::cli
