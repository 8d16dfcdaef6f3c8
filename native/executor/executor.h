// Runs PTX on the CPU. docs/ptx-on-null.md has the schedule, the errors and the limits.

#ifndef DAVIT_NATIVE_EXECUTOR_EXECUTOR_H_
#define DAVIT_NATIVE_EXECUTOR_EXECUTOR_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/thread_pool.h"
#include "native/executor/linked_program.h"  // IWYU pragma: export

namespace davit::native {

// One thread's local variables, `alloca`s and calls. It is the most local memory that a GPU gives.
inline constexpr uint64_t kMaxStackBytes = uint64_t{512} << 10;
inline constexpr uint32_t kMaxBlockThreads = 1024;

struct Code;
class Observer;

// One entry point and all that it can call, decoded. Any number of threads may run it at once.
class DecodedKernel {
 public:
  // Refuses, as unimplemented and by name with its line, any instruction that it can reach and
  // cannot run. Only a kernel that `is_observed` may be launched with an Observer.
  static absl::StatusOr<std::shared_ptr<const DecodedKernel>> Decode(
      std::shared_ptr<const LinkedProgram> program, absl::string_view symbol,
      bool is_observed = false);

  explicit DecodedKernel(std::unique_ptr<const Code> code);
  ~DecodedKernel();

  const LinkedProgram& program() const;
  uint32_t argument_bytes() const;
  uint64_t static_shared_bytes() const;
  uint32_t max_threads() const;  // From .maxntid or .reqntid; or 1,024.
  const Code& code() const { return *code_; }

 private:
  std::unique_ptr<const Code> code_;
};

// Its bytes lie at the same place within 8 as its address does, so aligned accesses stay aligned.
struct Allocation {
  uint64_t address = 0;
  std::span<std::byte> bytes;
};

// The global memory that one launch may reach. Its threads call it at once, and remember the
// answers until it ends.
class GlobalMemory {
 public:
  virtual ~GlobalMemory() = default;
  // Memory that holds all of [address, address + bytes). It may start at `address` itself.
  virtual std::optional<Allocation> Find(uint64_t address, uint64_t bytes) = 0;
};

struct GridLaunch {
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  uint64_t dynamic_shared_bytes = 0;
  bool cooperative = false;
  std::span<const std::byte> arguments;  // At least argument_bytes(), at any alignment.
  Allocation data;                       // From LinkedProgram::Initialize.
  GlobalMemory* memory = nullptr;
  ThreadPool* threads = nullptr;  // Null runs it all on the caller's thread.
  uint32_t priority = 0;
  Observer* observer = nullptr;  // With one, `threads` must be null.
};

struct Fault {
  enum class Kind : uint8_t {
    kIllegalAddress,
    kMisaligned,
    kAssertion,
    kTrap,
    kDeadlock,
    kStackOverflow,
    kOutOfMemory,
    kIllegalInstruction,
  };

  Kind kind;
  std::string message;  // "file:line: block (1, 0, 0), thread (5, 0, 0): ..."
};

// Returns when every block has ended, or soon after the first fault. printf goes to stdout.
std::optional<Fault> RunGrid(const DecodedKernel& kernel, const GridLaunch& launch);

}  // namespace davit::native

#endif  // DAVIT_NATIVE_EXECUTOR_EXECUTOR_H_
