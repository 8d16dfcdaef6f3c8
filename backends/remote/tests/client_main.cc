// A client in a process of its own, for tests that kill it, weigh it or run several.
//
//   remote_test_client ROLE BACKEND NUMBER

#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <exception>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "backends/remote/tests/kernels.h"
#include "davit/davit.hpp"

namespace davit::remote {
namespace {

void Say(const std::string& line) { std::cout << line << std::endl; }

void Require(bool is_right, const std::string& what) {
  if (!is_right) throw std::runtime_error(what + " gave a wrong result");
}

// These three hold a buffer of `bytes`, and never end.

void Idle(const Device& device, uint64_t bytes) {
  const Buffer buffer = device.create_buffer(bytes);
  device.create_queue().run(CommandList().fill(buffer, 1U));
  Say("ready");
  pause();
}

void TransferForever(const Device& device, uint64_t bytes) {
  const Buffer buffer = device.create_buffer(bytes);
  const Queue queue = device.create_queue();
  Words words(bytes / sizeof(uint32_t), 1);
  queue.write(buffer, words);
  Say("ready");
  while (true) {
    queue.write(buffer, words);
    queue.read(buffer, words);
  }
}

void WaitForever(const Device& device, uint64_t bytes) {
  const Buffer buffer = device.create_buffer(bytes);
  const Buffer gate = device.create_buffer(sizeof(uint32_t));
  const Queue queue = device.create_queue();
  queue.run(CommandList().fill(buffer, 1U));
  const Ticket endless = StartSpinning(device, queue, gate);
  Require(!endless.is_complete(), "an endless kernel");
  Say("ready");
  endless.wait();
}

// Random work of every kind. It stops itself once connected, so that several can start at once.
void Compute(const Device& device, uint64_t seed) {
  raise(SIGSTOP);
  std::mt19937 random(seed);
  const Pipeline scale = ScalePipeline(device);
  const Queue queue = device.create_queue();
  for (int round = 0; round < 10; ++round) {
    const Words x = RandomWords(1 + random() % (round == 0 ? 400'000 : 4000), random());
    const uint32_t factor = random();
    const LaunchPlan launch = ScaleLaunch(x.size(), factor);
    Words y(x.size());
    dispatch_into(scale, launch, {x}, {y});
    Require(y == Scaled(x, factor), "a dispatch");

    const Buffer first = device.create_buffer(Bytes(x).size);
    const Buffer second = device.create_buffer(first.size());
    queue.write(first, x);
    queue.submit(CommandList().dispatch(scale, launch, {first, second}).copy(second, first));
    queue.submit(device.prepare(CommandList().dispatch(scale, launch, {first, second})));
    Require(queue.read<uint32_t>(second) == Scaled(y, factor), "a queue");
  }
  Say("right");
}

void CountPrograms(const Device& device, uint64_t /*unused*/) {
  Require(Computes(device), "a dispatch");
  Say(std::to_string(device.counters().at("remote_programs_sent")));
}

const std::map<std::string, std::function<void(const Device&, uint64_t)>> kRoles = {
    {"idle", Idle},       {"transfer", TransferForever}, {"wait", WaitForever},
    {"compute", Compute}, {"programs", CountPrograms},
};

}  // namespace
}  // namespace davit::remote

int main(int count, char** words) {
  if (count != 4) return 2;
  try {
    davit::remote::kRoles.at(words[1])(davit::Device::open(words[2]), std::stoull(words[3]));
  } catch (const std::exception& error) {
    davit::remote::Say(error.what());
    return 1;
  }
  return 0;
}
