// Holds a device's float operations to the table in Vulkan's "Precision and Operation of SPIR-V
// Instructions". The reference is the host's long double.

#ifndef DAVIT_CONFORMANCE_SWEEP_PRECISION_H_
#define DAVIT_CONFORMANCE_SWEEP_PRECISION_H_

#include <cstddef>
#include <string>
#include <vector>

#include "conformance/sweep/interval.h"
#include "conformance/sweep/operation.h"
#include "conformance/sweep/sweep.h"
#include "davit/davit.hpp"

namespace davit::sweep {

struct PrecisionRow {
  using Formula = Interval (*)(const Interval& a, const Interval& b, const Interval& c);
  using Reference = long double (*)(long double a, long double b);

  std::string name;
  std::string code;  // As in Operation. Its vectors are (a, b, c) and (b, c, a).
  Formula allowed;
  // C's function, where Davit promises its result everywhere. Otherwise `allowed` without errors.
  Reference reference = nullptr;
  // Then the result may be as far off on one side as the formula's can be on either.
  bool is_inherited = false;
};

std::vector<PrecisionRow> PrecisionTable(Type type);

struct PrecisionKey {
  Type type;
  bool fast_math = false;
  bool has_controls = false;  // RoundingModeRTZ and DenormFlushToZero.
};

std::vector<PrecisionKey> PrecisionKeys();
std::string NameOf(const PrecisionKey& key);  // "float32_fast_math".

// Its inputs are left empty.
Sweep PrecisionSweep(const PrecisionKey& key);

// What one row of the table gave.
struct Finding {
  std::string name;
  size_t bounded = 0;  // Samples for which Vulkan limits the error. The next two are of those.
  double worst_ulps = 0;
  double worst_share = 0;  // Of the error allowed.
  size_t failures = 0;
  std::string first_failure;
};

// With `defined_results` and no options, it also requires what docs/float-functions.md promises:
// subnormals, the full precision of doubles, and C's results where Vulkan leaves them open.
std::vector<Finding> MeasurePrecision(const Device& device, const PrecisionKey& key,
                                      bool defined_results);

// How many rows of operands that takes. The option --samples sets it, before any test runs.
size_t& PrecisionSamples();

}  // namespace davit::sweep

#endif  // DAVIT_CONFORMANCE_SWEEP_PRECISION_H_
