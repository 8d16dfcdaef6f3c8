// The ways to allocate memory and to move it. Each borrows the workload, which is a CopyWorkload.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_MEMORY_H_
#define DAVIT_TOOLS_DAVIT_BENCH_MEMORY_H_

#include <cstdint>
#include <memory>

#include "davit/device.hpp"
#include "tools/davit/bench/measure.h"
#include "tools/davit/bench/workload.h"

namespace davit::cli {

enum class MemoryTask : uint8_t {
  kUpload,    // From pageable memory to a kept buffer.
  kDownload,  // From a kept buffer to pageable memory that has been touched.
  kAllocate,  // A buffer is created and destroyed. The check sends the data through one more.
};

std::unique_ptr<Contender> DavitMemoryContender(const Device& device, const Workload& workload,
                                                MemoryTask task);
std::unique_ptr<Contender> RawMemoryContender(uint32_t ordinal, const Workload& workload,
                                              MemoryTask task);
// `memcpy`, or `new` and `delete`.
std::unique_ptr<Contender> HostMemoryContender(const Workload& workload, MemoryTask task);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_MEMORY_H_
