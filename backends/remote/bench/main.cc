// Times the remote backend against bare gRPC on loopback. docs/benchmarks.md has the method.
//
//   remote-bench [--quick]

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/remote/bench/bare_grpc.h"
#include "backends/remote/tests/kernels.h"
#include "backends/remote/tests/process.h"
#include "backends/remote/tests/test_server.h"
#include "davit/davit.hpp"

namespace davit::remote {
namespace {

struct Effort {
  int samples;
  int calls;  // In a sample of small ones.
  uint64_t transfer_bytes;
};
constexpr Effort kFull = {31, 200, 64 * kMebibyte};
constexpr Effort kQuick = {1, 2, 4 * kMebibyte};

struct Contender {
  std::string name;
  std::function<void()> run;
  double seconds = 0;
};

// Gives each its median for one run. They take turns, and each goes first in turn.
void TimeByTurns(std::span<Contender> all, int samples, int repeats) {
  std::vector<std::vector<double>> times(all.size());
  for (int sample = -1; sample < samples; ++sample) {  // The first warms up.
    for (size_t turn = 0; turn < all.size(); ++turn) {
      const size_t side = (turn + sample + 1) % all.size();
      const auto start = std::chrono::steady_clock::now();
      for (int repeat = 0; repeat < repeats; ++repeat) all[side].run();
      const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
      if (sample >= 0) times[side].push_back(spent.count() / repeats);
    }
  }
  for (size_t side = 0; side < all.size(); ++side) {
    std::ranges::sort(times[side]);
    all[side].seconds = times[side][samples / 2];
  }
}

const Contender& Fastest(std::span<const Contender> all) {
  return *std::ranges::min_element(all, {}, &Contender::seconds);
}

void RequireRight(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error(what + " gave a wrong result");
}

const char* Verdict(bool is_met) { return is_met ? "met" : "MISSED"; }

std::span<char> CharsOf(Words& words) {
  return {reinterpret_cast<char*>(words.data()), Bytes(words).size};
}

// A bare server in a process of its own, and a client of it.
struct BarePair {
  explicit BarePair(const std::string& option) : server({"/proc/self/exe", option}) {}

  Child server;
  BareClient client{std::stoi(server.ReadLine())};
};

class Benchmark {
 public:
  explicit Benchmark(const Effort& effort) : effort_(effort) {}

  void Dispatch(uint64_t bytes, bool has_target) {
    const Words x = RandomWords(bytes / sizeof(uint32_t), 1);
    Words y(x.size());
    const LaunchPlan launch = ScaleLaunch(x.size(), 3);
    std::vector<Contender> all = {
        {"Davit", [&] { dispatch_into(scale_, launch, {x}, {y}); }},
        {"empty call, blocking server", [&] { blocking_.client.Call(); }},
        {"empty call, completion queue", [&] { queued_.client.Call(); }},
        {"empty round trip on a stream", [&] { blocking_.client.Echo(); }},
    };
    TimeByTurns(all, effort_.samples, effort_.calls);
    RequireRight(y == Scaled(x, 3), "dispatch");
    const double seconds = all[0].seconds;
    const double ratio = seconds / Fastest(std::span(all).subspan(1, 2)).seconds;
    std::printf("dispatch of %s bytes: %.1f us", std::to_string(bytes).c_str(), seconds * 1e6);
    if (has_target) std::printf("; at most 1.5x the faster empty call: %s", Verdict(ratio <= 1.5));
    std::printf("\n");
    for (const Contender& baseline : std::span(all).subspan(1)) {
      std::printf("  %-34s %8.1f us    time %.2fx\n", baseline.name.c_str(), baseline.seconds * 1e6,
                  seconds / baseline.seconds);
    }
  }

  void Queued() {
    constexpr int kCount = 1000;
    Words expected = RandomWords(256, 2);
    const Buffer buffer = device_.create_buffer(Bytes(expected).size);
    queue_.write(buffer, expected);
    CommandList step;
    step.dispatch(scale_, ScaleLaunch(expected.size(), 3), {buffer, buffer});
    int runs = 0;
    const auto submit_all = [&] {
      for (int index = 1; index < kCount; ++index) queue_.submit(step);
      queue_.run(step);
      ++runs;
    };
    const auto call_all = [&] {
      for (int index = 0; index < kCount; ++index) queued_.client.Call();
    };
    std::vector<Contender> all = {{"Davit", submit_all}, {"1,000 empty calls", call_all}};
    const uint64_t first = RoundTrips();
    const uint64_t before = RoundTrips();
    TimeByTurns(all, effort_.samples, 1);
    const double trips = static_cast<double>(RoundTrips() - before - (before - first)) / runs;
    for (int index = 0; index < runs * kCount; ++index) expected = Scaled(expected, 3);
    RequireRight(queue_.read<uint32_t>(buffer) == expected, "queued dispatches");
    std::printf("1,000 queued dispatches: %.2f ms; round trips: %g; one: %s\n",
                all[0].seconds * 1e3, trips, Verdict(trips == 1));
    std::printf("  %-34s %8.2f ms    time %.2fx\n", all[1].name.c_str(), all[1].seconds * 1e3,
                all[0].seconds / all[1].seconds);
  }

  // The downloads check the uploads too.
  void Transfers() {
    Words source = RandomWords(effort_.transfer_bytes / sizeof(uint32_t), 3);
    Words by_davit(source.size());
    Words by_bare(source.size());
    const Buffer buffer = device_.create_buffer(effort_.transfer_bytes);
    Transfer("upload", [&] { queue_.write(buffer, source); }, /*uploads=*/true, source);
    Transfer("download", [&] { queue_.read(buffer, by_davit); }, /*uploads=*/false, by_bare);
    RequireRight(by_davit == source, "Davit's transfers");
    RequireRight(by_bare == source, "the bare stream");
  }

 private:
  uint64_t RoundTrips() const { return device_.counters().at("remote_round_trips"); }

  // With the best size of chunk, which a shorter race finds.
  Contender BareStream(bool uploads, bool delivers, Words& words) {
    std::vector<Contender> sizes;
    for (const uint64_t kibibytes : {32, 64, 128, 256, 512, 1024, 4096}) {
      const BareTransfer transfer = {uploads, delivers, kibibytes * 1024};
      sizes.push_back(
          {std::string(delivers ? "array to array, " : "bytes dropped, ") +
               std::to_string(kibibytes) + " KiB chunks",
           [this, transfer, &words] { blocking_.client.Move(transfer, CharsOf(words)); }});
    }
    TimeByTurns(sizes, std::min(effort_.samples, 5), 1);
    return Fastest(sizes);
  }

  void Transfer(const char* name, const std::function<void()>& davit, bool uploads, Words& words) {
    std::vector<Contender> all = {{"Davit", davit},
                                  BareStream(uploads, /*delivers=*/true, words),
                                  BareStream(uploads, /*delivers=*/false, words)};
    TimeByTurns(all, effort_.samples, 1);
    const double gigabytes = static_cast<double>(effort_.transfer_bytes) / 1e9;
    std::printf("%s: %.2f GB/s\n", name, gigabytes / all[0].seconds);
    for (const Contender& baseline : std::span(all).subspan(1)) {
      const double speed = baseline.seconds / all[0].seconds;
      std::printf("  %-34s %8.2f GB/s  speed %.2fx; at least 0.8x: %s\n", baseline.name.c_str(),
                  gigabytes / baseline.seconds, speed, Verdict(speed >= 0.8));
    }
  }

  Effort effort_;
  TestServer server_;
  BarePair blocking_{"--serve-blocking"};
  BarePair queued_{"--serve-completion-queue"};
  Device device_ = Device::open(server_.backend());
  Pipeline scale_ = ScalePipeline(device_);
  Queue queue_ = device_.create_queue();
};

int RunBenchmark(const std::string& option) {
  if (option == "--serve-blocking") {
    ServeBareGrpc(Threading::kBlocking);
  } else if (option == "--serve-completion-queue") {
    ServeBareGrpc(Threading::kCompletionQueue);
  } else if (option.empty() || option == "--quick") {
    Benchmark benchmark(option.empty() ? kFull : kQuick);
    benchmark.Dispatch(4096, /*has_target=*/true);
    benchmark.Dispatch(65536, /*has_target=*/false);
    benchmark.Queued();
    benchmark.Transfers();
  } else {
    std::fprintf(stderr, "usage: remote-bench [--quick]\n");
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace davit::remote

int main(int count, char** words) {
  try {
    return davit::remote::RunBenchmark(count == 1 ? "" : count == 2 ? words[1] : "--help");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "remote-bench: %s\n", error.what());
    return 1;
  }
}
