#include "backends/cuda/simulator/tests/fixture.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <numeric>
#include <span>

#include "backends/cuda/ptx/steering.h"

namespace davit::cuda::simulator {
namespace {

// No other kernel in these tests has this workgroup size.
constexpr uint32_t kAddWorkgroup = 64;

// The barrier keeps a block for each workgroup, which is what the stand-in for the kernel expects.
constexpr const char* kAddSource = R"(#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Parameters { uint amount; uint count; };
void main() {
  barrier();
  uint i = gl_GlobalInvocationID.x;
  if (i < count) result[i] = source[i] + amount;
})";

template <typename T>
T Load(std::span<const std::byte> bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

CUresult RunAdd(const Launch& launch, const AddressSpace& memory) {
  ptx::Steering steering = {.grid = launch.grid};
  if (launch.arguments.size() > sizeof(steering)) {
    steering = Load<ptx::Steering>(std::span(launch.arguments).last(sizeof(steering)));
  }
  if (steering.indirect_grid != 0) {
    steering.grid = Load<std::array<uint32_t, 3>>(memory(steering.indirect_grid));
  }
  const auto [amount, wanted] = Load<std::array<uint32_t, 2>>(launch.arguments);
  const uint64_t count = std::min<uint64_t>(wanted, uint64_t{steering.grid[0]} * kAddWorkgroup);
  if (count == 0) return CUDA_SUCCESS;
  if (launch.addresses.size() < 2) return CUDA_ERROR_ILLEGAL_ADDRESS;
  const std::span<std::byte> source = memory(launch.addresses[0]);
  const std::span<std::byte> result = memory(launch.addresses[1]);
  if (std::min(source.size(), result.size()) < count * 4) return CUDA_ERROR_ILLEGAL_ADDRESS;
  const auto* const from = reinterpret_cast<const uint32_t*>(source.data());
  auto* const to = reinterpret_cast<uint32_t*>(result.data());
  for (uint32_t round = 0; round < steering.rounds; ++round) {
    for (uint64_t index = 0; index < count; ++index) to[index] = from[index] + amount;
  }
  return CUDA_SUCCESS;
}

CUresult RunMove(const Launch& launch, const AddressSpace& memory) {
  const auto [target, source] = Load<std::array<uint64_t, 2>>(launch.arguments);
  const auto [pattern, words] = Load<std::array<uint32_t, 2>>(std::span(launch.arguments).last(8));
  const size_t bytes = size_t{words} * 4;
  const std::span<std::byte> to = memory(target);
  if (to.size() < bytes || (source != 0 && memory(source).size() < bytes)) {
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  if (source == 0) {
    std::fill_n(reinterpret_cast<uint32_t*>(to.data()), words, pattern);
  } else {
    std::memcpy(to.data(), memory(source).data(), bytes);
  }
  return CUDA_SUCCESS;
}

CUresult StandIn(const Launch& launch, const AddressSpace& memory) {
  if (launch.kernel == "davit_move_words") return RunMove(launch, memory);
  if (launch.kernel == "davit_timestamp") {
    static uint64_t clock = 0;
    ++clock;
    std::memcpy(memory(launch.addresses.at(0)).data(), &clock, sizeof(clock));
    return CUDA_SUCCESS;
  }
  return launch.block[0] == kAddWorkgroup ? RunAdd(launch, memory) : CUDA_SUCCESS;
}

// A death test's child does not print its failures.
[[noreturn]] void ExitWithOutcome() {
  EXPECT_THAT(Violations(), testing::IsEmpty());
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  for (int index = 0; index < result.total_part_count(); ++index) {
    std::cerr << result.GetTestPartResult(index);
  }
  std::exit(result.Failed() ? 1 : 0);  // Runs the destructors of statics, as a host's exit would.
}

}  // namespace

Words Rising(size_t count, uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

const Program& AddProgram() {
  static const Program program = Program::from_source(kAddSource, "add.comp");
  return program;
}

LaunchPlan Adding(uint32_t amount, uint32_t count) {
  return {.element_count = count, .parameters = Parameters::of(amount, count)};
}

Pipeline AddPipeline(const Device& device, OutputCache cache) {
  return device.create_pipeline(AddProgram(), {.output_cache = cache});
}

Error ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "there was no error";
  return {Code::kUnknown, ""};
}

void ExpectError(Code code, const std::string& part, const std::function<void()>& action) {
  const Error error = ErrorOf(action);
  EXPECT_EQ(error.code(), code) << error.what();
  EXPECT_THAT(error.what(), testing::HasSubstr(part));
}

std::future<std::optional<Error>> OutcomeOf(const Ticket& ticket) {
  const auto outcome = std::make_shared<std::promise<std::optional<Error>>>();
  std::future<std::optional<Error>> future = outcome->get_future();
  ticket.then([outcome](const Error* failure) {
    // A copy would share its text, under a count that TSan does not see.
    outcome->set_value(failure == nullptr ? std::nullopt
                                          : std::optional(Error(failure->code(), failure->what())));
  });
  return future;
}

uint64_t AllocatingCalls() {
  uint64_t total = 0;
  for (const auto& [call, count] : CallCounts()) {
    for (const char* part : {"Alloc", "Create", "Load", "Instantiate"}) {
      if (call.find(part) != std::string::npos) total += count;
    }
  }
  return total;
}

HostContext::HostContext(int device) : device_(device) {
  EXPECT_EQ(Init(0), CUDA_SUCCESS);
  EXPECT_EQ(DevicePrimaryCtxRetain(&handle_, device), CUDA_SUCCESS);
}

HostContext::~HostContext() { DevicePrimaryCtxRelease(device_); }

void HostContext::Do(const std::function<void()>& action) const {
  CtxPushCurrent(handle_);
  action();
  CtxPopCurrent(nullptr);
}

void Simulated::SetUp() {
  setenv("DAVIT_CACHE_DIR", "off", /*overwrite=*/1);
  // A compile in the background would add calls at times of its own.
  setenv("DAVIT_CUDA_SPECIALIZE", "off", /*overwrite=*/1);
  Configure({});
  SetExecutor(StandIn);
  ClearRecords();
}

void Simulated::TearDown() {
  Recover();
  ReleaseAll();
  EXPECT_THAT(Violations(), testing::IsEmpty());
  EXPECT_THAT(LiveObjects(), testing::IsEmpty());
}

void Simulated::InFreshProcess(const std::function<void()>& scenario) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // It starts the program anew.
  const auto run = [&] {
    try {
      scenario();
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
    ExitWithOutcome();
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

void SimulatedDevice::SetUp() {
  Simulated::SetUp();
  opened_ = std::make_unique<Opened>();
  ClearRecords();
}

void SimulatedDevice::TearDown() {
  ReleaseAll();
  Close();
  Simulated::TearDown();
}

Buffer SimulatedDevice::BufferOf(const Words& words, Memory memory) const {
  Buffer buffer = device().create_buffer(words.size() * sizeof(uint32_t), memory);
  queue().write(buffer, words);
  return buffer;
}

}  // namespace davit::cuda::simulator
