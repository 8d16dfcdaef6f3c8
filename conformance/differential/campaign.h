// Compares two backends over a range of seeds.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_CAMPAIGN_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_CAMPAIGN_H_

#include <cstdint>
#include <filesystem>
#include <ostream>

#include "conformance/differential/worker.h"

namespace davit::differential {

struct Campaign {
  Pairing pairing;
  uint64_t first_seed = 0;
  uint64_t count = 100;
  uint64_t jobs = 1;
  uint64_t shrink_seconds = 60;  // For each failure.
  std::filesystem::path folder = ".";
  bool keep = false;  // Also write the cases that pass.
};

// Reports each failure and then the totals, and says whether all kernels agreed. Throws
// std::runtime_error if a backend cannot be opened or a case cannot be written.
bool Run(const Campaign& campaign, std::ostream& out);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_CAMPAIGN_H_
