// What every contract test starts from.

#ifndef DAVIT_CONFORMANCE_CONTRACT_FIXTURE_H_
#define DAVIT_CONFORMANCE_CONTRACT_FIXTURE_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {

using Words = std::vector<uint32_t>;

// For tests of the path that runs the kernel.
inline const PipelineOptions kUncached = {.output_cache = OutputCache::kOff};

// How long a test waits for what must happen, before it fails.
inline constexpr std::chrono::seconds kPatience{60};

// A new device and a queue for each test, so that no test sees another's caches or counters.
class Contract : public testing::Test {
 protected:
  Contract();

  bool IsRealGpu() const;
  // Ends the test as skipped on a CPU, and on the simulated driver, which is never a GPU result.
  void NeedRealGpu() const;
  // Ends the test as skipped unless the device has the capability.
  void Need(std::string_view capability) const;

  // A pipeline for kernels/NAME.comp. Needs "spirv".
  Pipeline Build(const std::string& name, const PipelineOptions& options = {}) const;

  Buffer Upload(Bytes contents, Memory memory = Memory::kDevice) const;
  Words Download(const BufferRange& range) const { return queue_.read<uint32_t>(range); }

  // The step kernel, with its state in that role and no output cache.
  Pipeline BuildStep(Role role) const;

  // The kinds of memory that the device has.
  std::vector<Memory> MemoryKinds() const;
  // The least offset above zero at which words can be bound.
  uint64_t SmallestOffset() const;
  // A number of workgroups that the device cannot run all at once.
  uint32_t MoreThanResident(const Pipeline& pipeline) const;

  // Fails the test if the backend lacks it.
  uint64_t Counter(const std::string& name) const;
  // The suite turns its own disk cache off, but cannot turn off a server's, whose hits count here.
  uint64_t Compiles() const;

  // Replaces the device and the queue.
  void Reopen(const DeviceOptions& options);

  const DavitApi& api_ = *davit_api();
  Device device_;
  Queue queue_;
};

// For tests that run twice: with their commands submitted as they are, and as a prepared list.
class BothWays : public Contract, public testing::WithParamInterface<bool> {
 public:
  static std::string Name(const testing::TestParamInfo<bool>& way) {
    return way.param ? "prepared" : "submitted";
  }

 protected:
  void Perform(const CommandList& commands) const;
};

// Ends the running test as skipped, from any depth of its own thread.
[[noreturn]] void Skip(const std::string& reason);

// For results to compare with. Ends the running test as skipped if `null` is not installed.
Device OpenNull();

// By its path under conformance/.
std::string_view EmbeddedText(const std::string& path);

// kernels/NAME.comp, compiled once for all tests.
const Program& KernelNamed(const std::string& name);
std::string_view KernelSource(const std::string& name);

// The same for the same seed, everywhere.
Words RandomWords(size_t count, uint32_t seed = 1);

// What the kernels of these names do, and the launches that make them do it.
Words Affine(Words x, uint32_t scale, uint32_t bias);
LaunchPlan AffineLaunch(uint64_t count, uint32_t scale, uint32_t bias);
LaunchPlan StepLaunch(uint64_t count, uint32_t term);
uint32_t Slow(uint32_t state);
LaunchPlan SlowLaunch();
Words Census(const Extent<uint64_t>& grid);  // With workgroups of one invocation.

LaunchPlan WithRounds(LaunchPlan launch, uint32_t rounds);

// The only output of a dispatch.
Words OutputOf(const Pipeline& pipeline, const LaunchPlan& launch, List<Bytes> inputs = {});

// Says where they first differ.
testing::AssertionResult Same(const Words& actual, const Words& expected);

// Whether a call fails with `code`, and a message that has each of `words`.
using Mentions = std::initializer_list<std::string_view>;
testing::AssertionResult Fails(Code code, const std::function<void()>& call, Mentions words = {});
// The same for a wrong call: INVALID_ARGUMENT, or OUT_OF_RANGE.
testing::AssertionResult Refused(const std::function<void()>& call, Mentions words = {});
testing::AssertionResult Refused(DavitError* error);
// The same for UNIMPLEMENTED, naming a capability.
testing::AssertionResult Lacks(std::string_view capability, const std::function<void()>& call);

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_CONTRACT_FIXTURE_H_
