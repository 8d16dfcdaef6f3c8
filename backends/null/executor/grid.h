// Runs a kernel over a grid of workgroups.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_GRID_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_GRID_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/lowering.h"
#include "base/thread_pool.h"

namespace davit::null {

struct Launch {
  std::array<uint64_t, 3> grid = {1, 1, 1};  // Each below 2^32.
  // By slot. Each is aligned to the widest scalar that the kernel accesses in it.
  std::span<const std::span<std::byte>> buffers;
  std::span<const std::byte> parameters;  // At any alignment.
  uint64_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::array<uint32_t, 3> workgroup_size = {};  // For native code. IR has its own.
  const AddressBook* addresses = nullptr;  // What device addresses may reach; nothing, if null.
  uint32_t units = 1;                      // The device's threads.
};

// Where a grid finds more threads, and how it ranks among others that want them.
struct Helpers {
  Helpers(ThreadPool& threads, uint32_t rank = 0) : pool(threads), priority(rank) {}

  ThreadPool& pool;
  uint32_t priority;
};

// Returns when every workgroup has ended. They start in rising order, x fastest, and each runs to
// its end on one thread, so one may spin on any earlier one. Those of a cooperative launch all take
// turns instead, so any may spin on any other. Workgroup and private memory start as zeros. Fails
// for lack of memory, and then nothing has run; or for a bad device address, with the work part
// done.
absl::Status RunGrid(const Code& code, const Launch& launch, Helpers helpers);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_GRID_H_
