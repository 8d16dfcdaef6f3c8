// Work that uses every feature of the C++ API and checks the bytes that come back. It is in parts
// because failing each of N calls in turn costs N squared.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_WORKLOAD_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_WORKLOAD_H_

#include <cstdint>
#include <ostream>
#include <span>

#include "davit/davit.hpp"

namespace davit::cuda::simulator {

struct Workplace {
  const Device& device;
  const Pipeline& add;  // With no output cache.
  // A stream and kHostBytes of device memory that belong to the host.
  void* host_stream = nullptr;
  uint64_t host_memory = 0;
};

inline constexpr uint64_t kHostBytes = 1024;

struct WorkloadPart {
  friend void PrintTo(const WorkloadPart& part, std::ostream* out) { *out << part.name; }

  const char* name;
  // Throws what Davit throws. Wrong bytes fail the test.
  void (*run)(const Workplace& place);
  // It needs only the device and the pipeline, so any backend and many threads can run it.
  bool portable = true;
};

std::span<const WorkloadPart> Workload();

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_TESTS_WORKLOAD_H_
