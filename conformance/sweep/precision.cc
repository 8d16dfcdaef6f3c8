#include "conformance/sweep/precision.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <future>
#include <limits>
#include <numbers>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "conformance/sweep/interval.h"
#include "conformance/sweep/operation.h"
#include "conformance/sweep/sweep.h"
#include "davit/davit.hpp"

namespace davit::sweep {
namespace {

constexpr size_t kRowsInAWorkgroup = 64;
constexpr size_t kRowsInADispatch = 1 << 16;
// Davit's own bound on a function, at any argument.
constexpr long double kPromisedUlps = 3.5;

// The rows come in this order: each pair of the special values, each edge of a domain with its
// neighbours, and then random ones. A long run of halves has every half as its first operand.
class PrecisionOperands {
 public:
  explicit PrecisionOperands(Type type)
      : type_(type), sign_(~(AllBits(type) >> 1) & AllBits(type)) {
    const uint64_t infinity = Rounded(type, std::numeric_limits<double>::infinity());
    const uint64_t least_normal = infinity & (0 - infinity);
    for (const uint64_t bits : {uint64_t{0}, uint64_t{1}, least_normal, Rounded(type, 1),
                                Rounded(type, 3), infinity - 1, infinity}) {
      specials_.insert(specials_.end(), {bits, bits | sign_});
    }
    specials_.push_back(Rounded(type, std::nan("")));
    const Format format = FormatOf(type);
    const auto largest = static_cast<double>(format.largest);
    const double least = type.Decode(least_normal);
    constexpr double kPi = std::numbers::pi;
    for (const double edge : {least,
                              1 / least,
                              0.5,
                              1.0,
                              2.0,
                              kPi / 4,
                              kPi / 2,
                              kPi,
                              2 * kPi,
                              std::sqrt(largest),
                              std::log(largest),
                              std::log(largest) + std::numbers::ln2,
                              std::log2(largest),
                              std::log(least),
                              std::log2(least),
                              std::log(type.Decode(1)),
                              std::log2(type.Decode(1)),
                              std::ldexp(1, format.digits - 1),
                              std::min(0x1p17, largest / 2),
                              largest / 3}) {
      const uint64_t bits = Rounded(type, std::fabs(edge));
      for (const uint64_t near : {bits - 1, bits, bits + 1}) {
        edges_.insert(edges_.end(), {near, near | sign_});
      }
    }
  }

  Operands Next() {
    Operands row = {Any(), Any(), Any()};
    const size_t index = count_++;
    const size_t pairs = specials_.size() * specials_.size();
    if (index < pairs) {
      row[0] = specials_[index / specials_.size()];
      row[1] = specials_[index % specials_.size()];
    } else if (index < pairs + edges_.size()) {
      row[0] = edges_[index - pairs];
    } else if (type_.bytes == 2 && index >= kRowsInADispatch) {
      row[0] = Quiet(index & AllBits(type_));
    }
    return row;
  }

 private:
  uint64_t Quiet(uint64_t bits) const {
    return std::isnan(type_.Decode(bits)) ? specials_.back() : bits;
  }

  uint64_t Any() {
    const uint64_t bits = random_();
    const uint64_t choice = random_();
    const double unit = std::ldexp(static_cast<double>(static_cast<int64_t>(bits)), -63);
    const auto scale = static_cast<int>((choice >> 8) % 24);
    switch (choice % 8) {
      case 0:
        return Quiet(bits & AllBits(type_));
      case 1:
        return Rounded(type_, 1 + std::ldexp(unit, -scale));
      case 2:
        return Rounded(type_, std::ldexp(unit, scale - 12));
      case 3:
        return Rounded(type_, unit * (type_.bytes == 2 ? 16 : 128));
      case 4:
      case 5:
        return Rounded(type_, unit * std::numbers::pi);
      default:
        return Rounded(type_, unit);
    }
  }

  Type type_;
  uint64_t sign_;
  std::vector<uint64_t> specials_;
  std::vector<uint64_t> edges_;
  size_t count_ = 0;
  std::mt19937_64 random_{20240301};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

class Judge {
 public:
  Judge(const PrecisionKey& key, bool defined_results)
      : type_(key.type),
        format_(FormatOf(key.type)),
        promises_(defined_results && !key.fast_math && !key.has_controls),
        rules_{.format = format_, .may_flush = !promises_},
        exact_rules_{.format = format_, .may_flush = false, .has_errors = false} {
    // All that Vulkan says of doubles is that they are no less precise than floats.
    if (!defined_results) rules_.format.digits = std::min(format_.digits, 24);
  }

  void Check(const PrecisionRow& row, const Operands& operands, uint64_t bits,
             Finding& finding) const {
    const std::array<long double, 3> x = {type_.Decode(operands[0]), type_.Decode(operands[1]),
                                          type_.Decode(operands[2])};
    const long double result = type_.Decode(bits);
    const Interval allowed = Through(row, rules_, x);
    const long double exact =
        row.reference != nullptr ? row.reference(x[0], x[1]) : Through(row, exact_rules_, x).low();
    bool passes = !promises_ || row.reference == nullptr || KeepsPromise(result, exact);
    if (allowed.is_bounded() && std::isfinite(exact)) {
      const long double error = std::fabs(result - exact);
      const long double room = std::max(exact - allowed.low(), allowed.high() - exact);
      passes = passes && (allowed.Holds(result) || (row.is_inherited && error <= room));
      ++finding.bounded;
      finding.worst_ulps =
          std::max(finding.worst_ulps, static_cast<double>(error / UlpAt(format_, exact)));
      if (room > 0) {
        finding.worst_share = std::max(finding.worst_share, static_cast<double>(error / room));
      }
    }
    if (passes || finding.failures++ != 0) return;
    std::ostringstream text;
    text.precision(std::numeric_limits<double>::max_digits10);
    text << "of a = " << x[0] << ", b = " << x[1] << ", c = " << x[2] << " gave " << result
         << ", not " << exact;
    if (allowed.is_bounded())
      text << "; Vulkan allows " << allowed.low() << " to " << allowed.high();
    finding.first_failure = text.str();
  }

 private:
  static Interval Through(const PrecisionRow& row, const Rules& rules,
                          const std::array<long double, 3>& x) {
    return row.allowed({rules, x[0], x[0]}, {rules, x[1], x[1]}, {rules, x[2], x[2]});
  }

  // An infinity counts as the power of two after the largest float.
  bool KeepsPromise(long double result, long double exact) const {
    if (std::isnan(result) || std::isnan(exact)) return std::isnan(result) && std::isnan(exact);
    if (std::isinf(exact)) return result == exact;
    const long double end = format_.largest + LastPlace(format_, format_.largest);
    exact = std::clamp(exact, -end, end);
    return std::fabs(std::clamp(result, -end, end) - exact) <=
           kPromisedUlps * LastPlace(format_, exact);
  }

  Type type_;
  Format format_;
  bool promises_;
  Rules rules_;
  Rules exact_rules_;
};

}  // namespace

size_t& PrecisionSamples() {
  static size_t samples = 768;
  return samples;
}

std::vector<PrecisionKey> PrecisionKeys() {
  std::vector<PrecisionKey> keys;
  for (const Type type : kTypes) {
    if (!IsFloat(type)) continue;
    keys.insert(
        keys.end(),
        {{.type = type}, {.type = type, .fast_math = true}, {.type = type, .has_controls = true}});
  }
  return keys;
}

std::string NameOf(const PrecisionKey& key) {
  return NameOf(key.type) + (key.fast_math ? "_fast_math" : "") +
         (key.has_controls ? "_rtz_ftz" : "");
}

Sweep PrecisionSweep(const PrecisionKey& key) {
  Sweep sweep;
  sweep.name = NameOf(key);
  sweep.type = key.type;
  sweep.variants = {{}};
  if (key.has_controls) sweep.controls = {key.type.bytes, key.type.bytes};
  for (const PrecisionRow& row : PrecisionTable(key.type)) {
    sweep.operations.push_back({row.name, key.type, row.code, nullptr});
  }
  return sweep;
}

std::vector<Finding> MeasurePrecision(const Device& device, const PrecisionKey& key,
                                      bool defined_results) {
  const std::vector<PrecisionRow> rows = PrecisionTable(key.type);
  const Pipeline pipeline =
      device.create_pipeline(PrecisionSweep(key).Compile(),
                             {.fast_math = key.fast_math, .output_cache = OutputCache::kOff});
  const Judge judge(key, defined_results);
  PrecisionOperands source(key.type);
  std::vector<Finding> findings(rows.size());
  // Whole workgroups, since not every backend may be sent past a buffer's end.
  const size_t total = (PrecisionSamples() + kRowsInAWorkgroup - 1) & ~(kRowsInAWorkgroup - 1);
  for (size_t done = 0; done < total; done += kRowsInADispatch) {
    std::vector<Operands> inputs(std::min(kRowsInADispatch, total - done));
    for (Operands& operands : inputs) operands = source.Next();
    std::vector<uint64_t> results(inputs.size() * rows.size());
    dispatch_into(pipeline, {.element_count = inputs.size()}, {inputs}, {results});
    const auto check = [&](size_t row) {
      findings[row].name = rows[row].name;
      for (size_t i = 0; i < inputs.size(); ++i) {
        judge.Check(rows[row], inputs[i], results[i * rows.size() + row], findings[row]);
      }
    };
    const auto policy = total >= kRowsInADispatch ? std::launch::async : std::launch::deferred;
    std::vector<std::future<void>> jobs(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) jobs[row] = std::async(policy, check, row);
    for (std::future<void>& job : jobs) job.get();
  }
  return findings;
}

}  // namespace davit::sweep
