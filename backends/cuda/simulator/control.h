// What a test may ask of the simulated libcuda.so.1. A program that links to it makes it the driver
// that the cuda plugin finds. Any thread may call these. Calls go by their plain names, such as
// "cuMemAlloc".

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_CONTROL_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_CONTROL_H_

#include <cuda.h>  // IWYU pragma: export

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace davit::cuda::simulator {

inline constexpr int kDeviceCount = 2;

struct Options {
  // No real driver has this version, so none takes the simulator's binaries from a shared cache.
  int driver_version = 13990;
  int architecture = 90;
  int multiprocessors = 8;
  uint64_t memory_bytes = uint64_t{16} << 30;  // Of each device.
  bool peer_access = true;
  uint32_t local_bytes = 0;      // What a kernel that is loaded from now on says that it spills.
  std::set<std::string> hidden;  // Calls that cuGetProcAddress does not find.
};

// A program that has already read a property keeps the old value.
void Configure(const Options& options);

struct Failure {
  enum class Kind : uint8_t {
    kOnce,
    kFromThenOn,
    // The current context faults just before the call, or without one the first primary context.
    kFault,
  };

  std::string call;  // Empty for any.
  uint64_t nth = 1;  // Among such calls from now on.
  CUresult error = CUDA_ERROR_UNKNOWN;
  Kind kind = Kind::kOnce;
};

// Replaces the failure that was planned. A call that fails does nothing, except that a wait still
// waits, and a call that destroys, frees, releases or pops still does so.
void Fail(const Failure& failure);
// The call at which the planned failure first struck, or nothing.
std::string FailedCall();
// Cancels the planned failure and clears every context's fault, which no real driver can do.
void Recover();

// Streams run their work only when something waits for it or has polled it a few times, so code
// that omits a wait reads stale bytes. A stream that is held runs none, and a wait for it blocks.
void Hold(CUstream stream);  // Throws a std::exception if there is no such stream.
void HoldAll();
void ReleaseAll();
// Runs what is pending and not held.
void RunAll();

struct Launch {
  std::string kernel;
  std::shared_ptr<const std::string> ptx;  // Of its module.
  int device = 0;
  CUstream stream = nullptr;  // Only in what Launches gives.
  std::array<uint32_t, 3> grid = {};
  std::array<uint32_t, 3> block = {};
  uint32_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  bool from_graph = false;
  bool starts_early = false;         // By a programmatic edge or launch attribute.
  std::vector<std::byte> arguments;  // All parameters, each at its alignment.
  std::vector<uint64_t> addresses;   // The arguments that point into allocations, in order.
};

// A whole allocation.
struct Mapping {
  uint64_t address = 0;
  std::span<std::byte> bytes;
};

// What a kernel can reach.
struct AddressSpace {
  // The bytes from an address to the end of its allocation; none where the kernel has no access.
  std::span<std::byte> operator()(uint64_t address) const {
    const Mapping found = find(address);
    return found.bytes.subspan(address - found.address);
  }

  // Where the kernel has no access, it is empty and starts at the address.
  std::function<Mapping(uint64_t address)> find;
};

// Runs a kernel when its stream reaches it, and may not call the driver. An error is a fault.
// Without an executor, their PTX is run.
using Executor = std::function<CUresult(const Launch& launch, const AddressSpace& memory)>;
void SetExecutor(Executor executor);

// These four tell what has happened since ClearRecords.
uint64_t CallCount(const std::string& call);
std::map<std::string, uint64_t> CallCounts();
std::vector<Launch> Launches();         // The last 1,024 that were enqueued.
std::vector<std::string> Violations();  // "cuMemFree: pending work uses the memory".
void ClearRecords();

// How many of each kind exist, such as "stream" or "device memory". Primary contexts are left out.
std::map<std::string, uint64_t> LiveObjects();
int PrimaryContextReferences(int device);
// What allocations and pools take of the device's memory.
uint64_t UsedBytes(int device);

// From now on every call fails with CUDA_ERROR_DEINITIALIZED. An exit handler that cuInit registers
// does the same.
void ShutDown();

}  // namespace davit::cuda::simulator

#pragma GCC visibility pop

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_CONTROL_H_
