#include "conformance/amber/expect.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "conformance/amber/layout.h"
#include "conformance/amber/scalar.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {
namespace {

// What Amber allows floats that are expected to be equal. Only doubles are fine enough to use it.
constexpr Tolerance kFloatEquality = {1e-6, true};

bool Within(double actual, double expected, Tolerance tolerance) {
  if (std::isnan(expected)) return std::isnan(actual);
  if (std::isinf(expected)) return actual == expected;
  const double scale = tolerance.percent ? std::abs(expected) / 100 : 1;
  return std::abs(actual - expected) <= tolerance.amount * scale;
}

bool Holds(const ExpectValues& expect, Scalar type, uint64_t bits, const Number& number) {
  const std::partial_ordering order = type.Compare(bits, number);
  const bool equal = expect.tolerance || type.kind == Kind::kFloat
                         ? Within(type.Decode(bits), type.Expected(number),
                                  expect.tolerance.value_or(kFloatEquality))
                         : std::is_eq(order);
  const std::array by_comparator = {equal,
                                    !equal,
                                    std::is_lt(order),
                                    std::is_lteq(order),
                                    std::is_gt(order),
                                    std::is_gteq(order)};
  return by_comparator.at(static_cast<size_t>(expect.comparator));
}

uint64_t BitsAt(const Buffer& buffer, const Field& field) {
  return field.type.Load(buffer.bytes.data() + field.offset);
}

double ValueAt(const Buffer& buffer, uint64_t index) {
  const Field field = buffer.layout[index];
  return field.type.Decode(BitsAt(buffer, field));
}

std::string Place(const std::string& buffer, uint64_t offset) {
  return Quote(buffer) + " at byte " + std::to_string(offset);
}

std::string Tally(uint64_t wrong, uint64_t count) {
  return " (" + std::to_string(wrong) + " of " + std::to_string(count) + " values are wrong)";
}

Mismatch CompareExactly(const ExpectBuffer& expect, const Buffer& buffer, const Buffer& reference) {
  if (buffer.bytes == reference.bytes) return std::nullopt;
  const uint64_t count = buffer.layout.ScalarsIn(buffer.bytes.size());
  std::string first;
  uint64_t wrong = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const Field field = buffer.layout[i];
    const uint64_t actual = BitsAt(buffer, field);
    const uint64_t expected = BitsAt(reference, field);
    if (actual != expected && wrong++ == 0) {
      first = Place(expect.buffer, field.offset) + " is " + field.type.Print(actual) + ", but " +
              Quote(expect.reference) + " has " + field.type.Print(expected);
    }
  }
  if (wrong > 0) return first + Tally(wrong, count);
  const auto padding = std::ranges::mismatch(buffer.bytes, reference.bytes).in1;
  return Place(expect.buffer, padding - buffer.bytes.begin()) + " differs from " +
         Quote(expect.reference) + " in its padding";
}

double RootMeanSquare(const Buffer& buffer, const Buffer& reference) {
  const uint64_t count = buffer.layout.ScalarsIn(buffer.bytes.size());
  double sum = 0;
  for (uint64_t i = 0; i < count; ++i) {
    const double difference = ValueAt(buffer, i) - ValueAt(reference, i);
    sum += difference * difference;
  }
  return std::sqrt(sum / static_cast<double>(std::max<uint64_t>(count, 1)));
}

// The earth mover's distance between the histograms of four-byte elements, from 0 to 1, in the
// channel where it is greatest.
double HistogramDistance(const Buffer& buffer, const Buffer& reference) {
  const double elements = std::max(static_cast<double>(buffer.bytes.size()) / 4, 1.0);
  double greatest = 0;
  for (size_t channel = 0; channel < 4; ++channel) {
    std::array<double, 256> surplus{};
    for (size_t i = channel; i < buffer.bytes.size(); i += 4) {
      ++surplus.at(static_cast<size_t>(buffer.bytes[i]));
      --surplus.at(static_cast<size_t>(reference.bytes[i]));
    }
    double carried = 0;
    double moved = 0;
    for (const double bin : surplus) {
      carried += bin;
      moved += std::abs(carried);
    }
    greatest = std::max(greatest, moved / elements / 256);
  }
  return greatest;
}

Mismatch CheckTexel(const ExpectColour& expect, const Buffer& buffer, uint64_t element) {
  const Layout& layout = buffer.layout;
  for (size_t i = 0; i < layout.fields.size(); ++i) {
    const size_t channel = std::string_view("RGBA").find(layout.channels[i]);
    if (channel >= expect.colour.size()) continue;
    const Field field = layout[(element * layout.fields.size()) + i];
    const int value_bits =
        (8 * static_cast<int>(field.type.bytes)) - (field.type.kind == Kind::kSigned ? 1 : 0);
    const double one = layout.normalized ? std::ldexp(1, value_bits) - 1 : 1;
    const double actual = field.type.Decode(BitsAt(buffer, field)) / one;
    const Tolerance tolerance = expect.tolerances[channel < expect.tolerances.size() ? channel : 0];
    if (!Within(actual, expect.colour[channel], tolerance)) {
      return Place(expect.buffer, field.offset) + " is " + std::to_string(actual * 255) +
             " as a colour, but should be " + std::to_string(expect.colour[channel] * 255);
    }
  }
  return std::nullopt;
}

}  // namespace

Mismatch Check(const ExpectValues& expect, const Buffer& buffer) {
  static constexpr std::array kRelations = {"",         "other than ", "less than ",
                                            "at most ", "more than ",  "at least "};
  std::string first;
  uint64_t wrong = 0;
  for (size_t i = 0; i < expect.values.size(); ++i) {
    Field field = buffer.layout[i];
    field.offset += expect.offset;
    if (field.offset + field.type.bytes > buffer.bytes.size()) {
      return Place(expect.buffer, field.offset) + " is past its " +
             std::to_string(buffer.bytes.size()) + " bytes";
    }
    const uint64_t bits = BitsAt(buffer, field);
    if (!Holds(expect, field.type, bits, expect.values[i]) && wrong++ == 0) {
      first = Place(expect.buffer, field.offset) + " is " + field.type.Print(bits) +
              ", but should be " + kRelations.at(static_cast<size_t>(expect.comparator)) +
              (expect.tolerance ? "near " : "") + field.type.Print(expect.values[i]);
    }
  }
  return wrong == 0 ? Mismatch() : first + Tally(wrong, expect.values.size());
}

Mismatch Check(const ExpectColour& expect, const Buffer& buffer) {
  if (buffer.layout.channels.size() < buffer.layout.fields.size()) {
    return Quote(expect.buffer) + " holds no linear, unpacked colours; compare its values instead";
  }
  const uint64_t elements = buffer.bytes.size() / buffer.layout.stride;
  const uint64_t width = buffer.width != 0 ? buffer.width : elements;
  const uint64_t right = uint64_t{expect.corner[0]} + expect.extent[0];
  const uint64_t bottom = uint64_t{expect.corner[1]} + expect.extent[1];
  if (right > width || bottom * width > elements) {
    return "the rectangle is not inside " + Quote(expect.buffer);
  }
  for (uint64_t y = expect.corner[1]; y < bottom; ++y) {
    for (uint64_t x = expect.corner[0]; x < right; ++x) {
      if (Mismatch mismatch = CheckTexel(expect, buffer, (y * width) + x)) return mismatch;
    }
  }
  return std::nullopt;
}

Mismatch Check(const ExpectBuffer& expect, const Buffer& buffer, const Buffer& reference) {
  const std::string both = Quote(expect.buffer) + " and " + Quote(expect.reference);
  if (buffer.layout.fields != reference.layout.fields ||
      buffer.layout.stride != reference.layout.stride) {
    return both + " have different types";
  }
  if (buffer.bytes.size() != reference.bytes.size()) {
    return both + " have " + std::to_string(buffer.bytes.size()) + " and " +
           std::to_string(reference.bytes.size()) + " bytes";
  }
  if (expect.distance == Distance::kExact) return CompareExactly(expect, buffer, reference);
  const bool histogram = expect.distance == Distance::kHistogram;
  if (histogram && (buffer.layout.stride != 4 || buffer.layout.fields.size() != 4)) {
    return both + " need four 8-bit channels for their histograms to be compared";
  }
  const double distance =
      histogram ? HistogramDistance(buffer, reference) : RootMeanSquare(buffer, reference);
  if (distance <= expect.tolerance) return std::nullopt;
  return both + " are " + std::to_string(distance) + " apart, past the tolerance of " +
         std::to_string(expect.tolerance);
}

}  // namespace davit::amber
