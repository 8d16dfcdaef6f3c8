#include "conformance/contract/fixture.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/embedded.h"
#include "conformance/outcome.h"
#include "conformance/suite.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

// Long enough to be still running when the next call comes, on most devices.
constexpr uint32_t kSlowRounds = 30'000;

testing::AssertionResult FailsWithAny(std::initializer_list<Code> codes,
                                      const std::function<void()>& call, Mentions words) {
  try {
    call();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (std::ranges::count(codes, error.code()) == 0) {
      return testing::AssertionFailure()
             << "it failed with code " << static_cast<int>(error.code()) << ", not "
             << static_cast<int>(*codes.begin()) << ": " << message;
    }
    if (message.empty()) return testing::AssertionFailure() << "its error has no message";
    for (const std::string_view word : words) {
      if (message.find(word) == std::string_view::npos) {
        return testing::AssertionFailure() << "its message lacks '" << word << "': " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "it succeeded";
}

}  // namespace

Contract::Contract() : device_(Device::open(BackendUnderTest())), queue_(device_.create_queue()) {}

void Contract::Need(std::string_view capability) const {
  if (!device_.has(capability)) Skip(SkippedFor(capability).reason);
}

Pipeline Contract::Build(const std::string& name, const PipelineOptions& options) const {
  Need(DAVIT_CAP_SPIRV);
  return device_.create_pipeline(KernelNamed(name), options);
}

Buffer Contract::Upload(Bytes contents, Memory memory) const {
  Buffer buffer = device_.create_buffer(contents.size, memory);
  queue_.write(buffer, contents);
  return buffer;
}

Pipeline Contract::BuildStep(Role role) const {
  return Build("step", {.plan = reflect(KernelNamed("step")).set_role("state", role),
                        .output_cache = OutputCache::kOff});
}

std::vector<Memory> Contract::MemoryKinds() const {
  std::vector<Memory> kinds = {Memory::kDevice};
  if (device_.has(DAVIT_CAP_HOST_MEMORY)) kinds.push_back(Memory::kHost);
  if (device_.has(DAVIT_CAP_MANAGED_MEMORY)) kinds.push_back(Memory::kManaged);
  return kinds;
}

uint64_t Contract::SmallestOffset() const {
  return std::max<uint64_t>(sizeof(uint32_t), device_.info().min_binding_alignment);
}

uint32_t Contract::MoreThanResident(const Pipeline& pipeline) const {
  // A CPU runs far fewer at once than its limit, and would take long over that many.
  const bool ask = device_.has(DAVIT_CAP_COOPERATIVE) && device_.info().kind != DeviceKind::kCpu;
  const uint64_t resident = ask ? pipeline.max_cooperative_workgroups() : 0;
  return static_cast<uint32_t>(std::max<uint64_t>((2 * resident) + 3, 301));
}

uint64_t Contract::Counter(const std::string& name) const {
  const Counters counters = device_.counters();
  if (!counters.contains(name)) throw std::runtime_error("the device has no counter " + name);
  return counters.at(name);
}

uint64_t Contract::Compiles() const {
  const bool cache_is_elsewhere = !device_.has(DAVIT_CAP_DISK_CACHE);
  return Counter("pipeline_compiles") +
         (cache_is_elsewhere ? device_.counters()["disk_cache_hits"] : 0);
}

void Contract::Reopen(const DeviceOptions& options) {
  device_ = Device::open(BackendUnderTest(), options);
  queue_ = device_.create_queue();
}

void BothWays::Perform(const CommandList& commands) const {
  if (GetParam()) {
    queue_.run(device_.prepare(commands));
  } else {
    queue_.run(commands);
  }
}

void Skip(const std::string& reason) {
  [&] { GTEST_SKIP() << reason; }();
  // GoogleTest takes this exception to mean that the result is already recorded.
  throw testing::AssertionException({testing::TestPartResult::kSkip, "", 0, reason.c_str()});
}

bool Contract::IsRealGpu() const {
  return device_.info().kind == DeviceKind::kGpu && !device_.info().name.starts_with("Simulated");
}

void Contract::NeedRealGpu() const {
  if (!IsRealGpu()) Skip("needs a real GPU");
}

Device OpenNull() {
  try {
    return Device::open("null");
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    Skip("needs the null backend to compare with");
  }
}

std::string_view EmbeddedText(const std::string& path) {
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    if (file.path == path) return file.text;
  }
  throw std::logic_error("the suite does not carry " + path);
}

std::string_view KernelSource(const std::string& name) {
  return EmbeddedText("kernels/" + name + ".comp");
}

const Program& KernelNamed(const std::string& name) {
  static std::mutex mutex;
  static std::map<std::string, Program> programs;
  const std::scoped_lock lock(mutex);
  if (!programs.contains(name)) {
    programs.emplace(name, Program::from_source(KernelSource(name), name + ".comp"));
  }
  return programs.at(name);
}

Words RandomWords(size_t count, uint32_t seed) {
  Words words(count);
  std::ranges::generate(words, std::mt19937(seed));
  return words;
}

Words Affine(Words x, uint32_t scale, uint32_t bias) {
  for (uint32_t& word : x) word = (word * scale) + bias;
  return x;
}

LaunchPlan AffineLaunch(uint64_t count, uint32_t scale, uint32_t bias) {
  return {.element_count = count, .parameters = Parameters::of(scale, bias)};
}

LaunchPlan StepLaunch(uint64_t count, uint32_t term) {
  return {.element_count = count, .parameters = Parameters::of(term)};
}

uint32_t Slow(uint32_t state) {
  for (uint32_t i = 0; i < kSlowRounds; ++i) state = ((state ^ (state >> 7)) * 1664525) + i;
  return state;
}

LaunchPlan SlowLaunch() { return {.grid = {1}, .parameters = Parameters::of(kSlowRounds)}; }

Words Census(const Extent<uint64_t>& grid) {
  const uint64_t count = grid[0] * grid[1] * grid[2];
  Words census(8);
  if (count == 0) return census;
  census[0] = static_cast<uint32_t>(count);
  for (size_t axis = 0; axis < 3; ++axis) {
    census[1 + axis] = static_cast<uint32_t>(count * (grid[axis] - 1) / 2);
    census[4 + axis] = static_cast<uint32_t>(grid[axis]);
  }
  return census;
}

LaunchPlan WithRounds(LaunchPlan launch, uint32_t rounds) {
  launch.fixpoint_iterations = rounds;
  return launch;
}

Words OutputOf(const Pipeline& pipeline, const LaunchPlan& launch, List<Bytes> inputs) {
  return dispatch(pipeline, launch, inputs)[0].to_vector<uint32_t>();
}

testing::AssertionResult Same(const Words& actual, const Words& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " words, not " << expected.size();
  }
  const auto [found, wanted] = std::ranges::mismatch(actual, expected);
  return testing::AssertionFailure() << "word " << found - actual.begin() << " of " << actual.size()
                                     << " is " << *found << ", not " << *wanted;
}

testing::AssertionResult Fails(Code code, const std::function<void()>& call, Mentions words) {
  return FailsWithAny({code}, call, words);
}

testing::AssertionResult Refused(const std::function<void()>& call, Mentions words) {
  return FailsWithAny({Code::kInvalidArgument, Code::kOutOfRange}, call, words);
}

testing::AssertionResult Refused(DavitError* error) {
  return Fails(Code::kInvalidArgument, [&] { check(error); });
}

testing::AssertionResult Lacks(std::string_view capability, const std::function<void()>& call) {
  return Fails(Code::kUnimplemented, call, {SkippedFor(capability).reason});
}

}  // namespace davit::conformance
