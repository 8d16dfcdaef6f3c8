// What only a real GPU shows, and the conformance suite cannot ask of every backend. Each scenario
// runs in a process of its own, since most leave theirs unfit for another.

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <numeric>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "cuda.h"
#include "cudaTypedefs.h"
#include "davit/davit.hpp"

namespace davit {
namespace {

constexpr int kNoGpu = 77;

constexpr const char* kPoke = R"(#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Parameters { uint index; };
void main() { words[index] += 1u; }
)";

// A death test's child records no failures, so a scenario reports its own.
void Require(bool condition, const std::string& rule) {
  if (condition) return;
  std::cerr << "broken: " << rule << "\n";
  std::_Exit(1);
}

void RequireError(Code code, const std::string& part, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    Require(error.code() == code && message.find(part) != std::string::npos, message);
    return;
  }
  Require(false, "an error that mentions " + part);
}

int ExitStatusOf(const std::function<void()>& body) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    try {
      body();
    } catch (const Error& error) {
      std::cerr << error.what() << "\n";
      std::_Exit(error.code() == Code::kUnavailable ? kNoGpu : 1);
    }
    std::exit(0);  // Runs the destructors of statics, as a host's exit would.
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

Pipeline PokePipeline(const Device& device, const PipelineOptions& options = {}) {
  return device.create_pipeline(Program::from_source(kPoke, "poke.comp"), options);
}

LaunchPlan PokeAt(uint32_t index) {
  return {.element_count = 1, .parameters = Parameters::of(index)};
}

void RequirePokeWorks(const Pipeline& poke) {
  const std::vector<uint32_t> words = {1, 2};
  const auto poked = dispatch(poke, PokeAt(1), {words})[0].to_vector<uint32_t>();
  Require(poked == std::vector<uint32_t>{1, 3}, "the kernel runs");
}

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    static const int probe = ExitStatusOf([] { Backend::open("cuda").device_count(); });
    if (probe == kNoGpu) GTEST_SKIP() << "there is no NVIDIA GPU";
  }

  static void Scenario(const std::function<void()>& body) { EXPECT_EQ(ExitStatusOf(body), 0); }
};

TEST_F(Gpu, AForkBeforeUseWorksAndOneAfterUseIsRefused) {
  Scenario([] {
    const Backend backend = Backend::open("cuda");
    Require(ExitStatusOf([&] { RequirePokeWorks(PokePipeline(Device::open(backend))); }) == 0,
            "a child forked before use works");
    std::optional<Pipeline> poke = PokePipeline(Device::open(backend));
    RequirePokeWorks(*poke);
    const auto use_and_destroy = [&] {
      RequireError(Code::kUnavailable, "forked", [&] { RequirePokeWorks(*poke); });
      poke.reset();
    };
    Require(ExitStatusOf(use_and_destroy) == 0, "a child forked after use is refused");
    RequirePokeWorks(*poke);
  });
}

TEST_F(Gpu, ObjectsMayOutliveTheDriverAtExit) {
  Scenario([] {
    // Constructed before the driver is loaded, and so destroyed after it has shut down.
    static std::optional<Pipeline> poke;
    static std::optional<Buffer> buffer;
    static std::optional<Queue> queue;
    const Device device = Device::open("cuda");
    poke = PokePipeline(device);
    buffer = device.create_buffer(4, Memory::kHost);
    queue = device.create_queue();
    RequirePokeWorks(*poke);
    queue->submit(CommandList().dispatch(*poke, PokeAt(0), {*buffer}));
  });
}

TEST_F(Gpu, AThreadWithNoContextWorksAndIsLeftWithNone) {
  Scenario([] {
    const Pipeline poke = PokePipeline(Device::open("cuda"));
    const auto get_current = reinterpret_cast<PFN_cuCtxGetCurrent_v4000>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent"));
    std::thread([&] {
      RequirePokeWorks(poke);
      CUcontext current = nullptr;
      Require(get_current(&current) == CUDA_SUCCESS && current == nullptr, "no context is left");
    }).join();
  });
}

TEST_F(Gpu, AFaultLosesTheDeviceUnderTheKernelsName) {
  Scenario([] {
    const Device device = Device::open("cuda");
    const Pipeline poke = PokePipeline(device, {.unchecked = true});
    const Queue queue = device.create_queue();
    const auto store_at_null = [&] {
      queue.run(CommandList().dispatch(poke, PokeAt(0), {BufferRange()}));
    };
    RequireError(Code::kAborted, "poke.comp", store_at_null);
    RequireError(Code::kAborted, "poke.comp", [&] { device.create_buffer(4); });
  });
}

TEST_F(Gpu, ABufferAbove4GiBIsReachedToItsEndAndNoFurther) {
  constexpr uint32_t kWords = (1U << 30) + 1024;
  Scenario([] {
    const Device device = Device::open("cuda");
    if (device.info().memory_bytes < uint64_t{6} << 30) return;
    const Pipeline poke = PokePipeline(device);
    const Buffer buffer = device.create_buffer(uint64_t{kWords + 1} * 4);
    const BufferRange bound = buffer.range(0, uint64_t{kWords} * 4);
    const Queue queue = device.create_queue();
    queue.run(CommandList()
                  .fill(buffer, uint8_t{0})
                  .fill(buffer.range(4), uint32_t{7})
                  .dispatch(poke, PokeAt(kWords - 1), {bound})
                  .dispatch(poke, PokeAt(kWords), {bound}));
    Require(queue.read<uint32_t>(buffer.range(bound.size - 8)) == std::vector<uint32_t>{7, 8, 7},
            "the last word alone is written");
    Require(queue.read<uint32_t>(buffer.range(4092, 4))[0] == 7, "no address wraps");
  });
}

TEST_F(Gpu, APreparedListAndRoundsReachPast4GiB) {
  constexpr uint32_t kWords = (1U << 30) + 1024;
  constexpr uint64_t kBytes = uint64_t{kWords} * 4;
  Scenario([] {
    const Device device = Device::open("cuda");
    if (device.budget().available_bytes < 2 * kBytes + (1 << 30)) return;
    const Pipeline poke = PokePipeline(device);
    const Buffer source = device.create_buffer(kBytes);
    const Buffer target = device.create_buffer(kBytes);
    LaunchPlan launch = PokeAt(kWords - 1);
    launch.fixpoint_iterations = 3;
    const Queue queue = device.create_queue();
    queue.run(device.prepare(CommandList()
                                 .fill(target, uint8_t{0})
                                 .fill(source, uint32_t{7})
                                 .dispatch(poke, launch, {source})
                                 .copy(source, target)));
    Require(queue.read<uint32_t>(target.range(kBytes - 8)) == std::vector<uint32_t>{7, 10},
            "the fill, the rounds and the copy reach the end");
  });
}

TEST_F(Gpu, AResultTooLargeToPinComesBackWhole) {
  Scenario([] {
    std::vector<uint32_t> words((64 << 20) + 3);
    std::iota(words.begin(), words.end(), 0);
    const auto last = static_cast<uint32_t>(words.size() - 1);
    const Outputs outputs = dispatch(PokePipeline(Device::open("cuda")), PokeAt(last), {words});
    ++words.back();
    Require(outputs[0].to_vector<uint32_t>() == words, "every word comes back");
  });
}

}  // namespace
}  // namespace davit
