// compile-scaling EXAMPLE.comp [FACTOR [REPEATS]]
//
// Measures Davit's own work from valid SPIR-V to a pipeline on null and to PTX, on kernels as large
// as the example and FACTOR (10) times larger. Times are the least of REPEATS (5), and are only
// printed. The heap's figures are the same on every run, and fail if they grow too fast.

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <fstream>
#include <functional>
#include <iostream>
#include <limits>
#include <memory>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "davit/davit.hpp"
#include "tools/scaling/shapes.h"

namespace davit::scaling {
namespace {

// Containers that double may be twice as empty at one size as at another.
constexpr double kSlack = 2;

// Of operator new, which libdavit and the plugins take from this program.
struct Heap {
  void* Allocate(size_t size) {
    void* memory = std::malloc(std::max<size_t>(size, 1));
    const auto bytes = static_cast<int64_t>(malloc_usable_size(memory));
    total += bytes;
    peak = std::max<int64_t>(peak, live += bytes);
    return memory;
  }

  void Free(void* memory) {
    live -= static_cast<int64_t>(malloc_usable_size(memory));
    std::free(memory);
  }

  std::atomic<int64_t> live = 0;
  std::atomic<int64_t> peak = 0;
  std::atomic<int64_t> total = 0;
};

constinit Heap heap;

struct Cost {
  double seconds = std::numeric_limits<double>::infinity();
  double peak_bytes = 0;
  double allocated_bytes = 0;
};

struct Target {
  std::string name;
  std::function<void(const Program&, const PipelineOptions&)> compile;
};

Cost Measure(const Target& target, const Program& program, uint32_t repeats) {
  static uint32_t salt = 0;
  Cost cost;
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    const PipelineOptions options = {.constants = {{kSaltId, ++salt}}};
    const int64_t live = heap.live;
    heap.peak = live;
    heap.total = 0;
    const std::clock_t start = std::clock();
    target.compile(program, options);
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    cost = {std::min(cost.seconds, seconds), static_cast<double>(heap.peak - live),
            static_cast<double>(heap.total)};
  }
  return cost;
}

std::vector<Target> OpenTargets() {
  std::vector<Target> targets;
  for (const InstalledBackend& backend : Backend::list()) {
    if (backend.name == "null") {
      const auto null = std::make_shared<const Device>(Device::open("null"));
      const auto compile = [null](const Program& program, const PipelineOptions& options) {
        null->create_pipeline(program, options);
      };
      targets.push_back({"null", compile});
    } else if (backend.name == "cuda") {
      const Backend cuda = Backend::open("cuda");
      const auto compile = [cuda](const Program& program, const PipelineOptions& options) {
        cuda.compile(program, {"ptx", "sm_90"}, options);
      };
      targets.push_back({"PTX", compile});
    }
  }
  return targets;
}

// Prints a row, and says whether the heap's growth is near enough to linear.
bool Compare(const std::string& shape, const Target& target, const Cost& small, const Cost& large,
             uint32_t factor) {
  const double peak = large.peak_bytes / small.peak_bytes;
  const double allocated = large.allocated_bytes / small.allocated_bytes;
  const bool is_linear = std::max(peak, allocated) <= kSlack * factor;
  absl::PrintF("%-20s %-5s %8.2f %9.2f %6.1fx %9.0f %9.0f %6.1fx %8.1fx%s\n", shape, target.name,
               small.seconds * 1e3, large.seconds * 1e3, large.seconds / small.seconds,
               small.peak_bytes / 1024, large.peak_bytes / 1024, peak, allocated,
               is_linear ? "" : "  FAILED");
  return is_linear;
}

int Run(const std::string& path, uint32_t factor, uint32_t repeats) {
  std::ostringstream example;
  if (!(example << std::ifstream(path).rdbuf())) throw std::runtime_error("cannot read " + path);
  const std::vector<Target> targets = OpenTargets();
  absl::PrintF("%-20s %-5s %8s %9s %7s %9s %9s %7s %9s\n", "SHAPE", "TO", "MS", "LARGE MS",
               "GROWTH", "PEAK KIB", "LARGE KIB", "GROWTH", "ALLOCATED");
  int passed = 0;
  int failed = 0;
  for (const Shape& shape : ShapesAsLargeAs(example.str())) {
    const Program small = shape.build(1);
    const Program large = shape.build(factor);
    for (const Target& target : targets) {
      // The extra run takes what is done only once.
      const Cost base = Measure(target, small, repeats + 1);
      ++(Compare(shape.name, target, base, Measure(target, large, repeats), factor) ? passed
                                                                                    : failed);
    }
  }
  absl::PrintF("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace davit::scaling

int main(int count, char** arguments) {
  uint32_t factor = 10;
  uint32_t repeats = 5;
  if (count < 2 || count > 4 || (count > 2 && !absl::SimpleAtoi(arguments[2], &factor)) ||
      (count > 3 && !absl::SimpleAtoi(arguments[3], &repeats)) || factor == 0 || repeats == 0) {
    std::cerr << "usage: compile-scaling EXAMPLE.comp [FACTOR [REPEATS]]\n";
    return 2;
  }
  setenv("DAVIT_CACHE_DIR", "off", 1);
  try {
    return davit::scaling::Run(arguments[1], factor, repeats);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

// Not inlined, or GCC takes the calls of malloc and free for a mismatch.
[[gnu::noinline]] void* operator new(size_t size) {
  if (void* memory = davit::scaling::heap.Allocate(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return davit::scaling::heap.Allocate(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { davit::scaling::heap.Free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  davit::scaling::heap.Free(memory);
}
