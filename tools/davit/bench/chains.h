// The ways to run a chain of dependent launches. Each waits after every chain, and borrows the
// workload, which is ChainWorkload(chain).

#ifndef DAVIT_TOOLS_DAVIT_BENCH_CHAINS_H_
#define DAVIT_TOOLS_DAVIT_BENCH_CHAINS_H_

#include <cstdint>
#include <memory>

#include "davit/device.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {

enum class ChainStyle : uint8_t {
  kReplayed,  // A prepared list, or a graph.
  kUpdated,   // The same, with a new increment for every step before each replay.
  kRounds,    // One launch of many rounds, or many launches. The chain's stride is zero.
};

std::unique_ptr<Contender> DavitChainContender(const Device& device, const Workload& workload,
                                               const Chain& chain, ChainStyle style);
std::unique_ptr<Contender> RawChainContender(uint32_t ordinal, const Workload& workload,
                                             const Chain& chain, ChainStyle style);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_CHAINS_H_
