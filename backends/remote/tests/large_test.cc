// Large transfers stream: neither side holds a second copy.

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <string>

#include "backends/remote/tests/fixture.h"

namespace davit::remote {
namespace {

constexpr uint64_t kAllowance = 64 * kMebibyte;

Pipeline Strided(const Device& device, const std::string& statement) {
  return device.create_pipeline(Program::from_source(R"(#version 450
      layout(local_size_x = 256) in;
      layout(binding = 0) readonly buffer From { uint from[]; };
      layout(binding = 1) writeonly buffer To { uint to[]; };
      void main() { const uint i = gl_GlobalInvocationID.x; )" +
                                                     statement + "}"));
}

bool IsNumberedCopiesOf(Words block, const Words& words) {
  for (block[0] = 0; block[0] < words.size() / block.size(); ++block[0]) {
    if (!std::equal(block.begin(), block.end(), &words[block[0] * block.size()])) return false;
  }
  return true;
}

// Peaks are the kernel's high-water marks, against what was resident before any buffer was made.
TEST_F(RemoteTest, ALargeTransferNeedsUnder64MiBBeyondItsBuffers) {
  const char* setting = std::getenv("DAVIT_TEST_TRANSFER_MIB");
  const uint64_t bytes = std::stoull(setting != nullptr ? setting : "1024") * kMebibyte;
  const TestServer server({"--max-memory", std::to_string(3 * bytes)});
  const Device device = Device::open(server.backend());
  const Pipeline gather = Strided(device, "to[i] = from[i * 1024];");
  const Pipeline scatter = Strided(device, "to[i * 1024] = from[i];");
  const pid_t worker = server.OnlyWorker();
  const uint64_t client_before = ResidentBytesOf(getpid());
  const uint64_t server_before = ResidentBytesOf(worker);
  const auto expect_small_peaks = [&](const std::string& step, uint64_t buffers_on_server) {
    const uint64_t on_client = PeakResidentBytesOf(getpid()) - client_before;
    const uint64_t on_server = PeakResidentBytesOf(worker) - server_before;
    std::cout << step << " of " << bytes / kMebibyte << " MiB: peaks of " << on_client / kMebibyte
              << " MiB on the client, " << on_server / kMebibyte << " MiB on the server\n";
    EXPECT_LT(on_client, bytes + kAllowance) << step;
    EXPECT_LT(on_server, buffers_on_server * bytes + kAllowance) << step;
  };

  // The first word of each block is its number, so that blocks which change places are seen.
  Words block = RandomWords(1024, 0);
  Words words(bytes / sizeof(uint32_t));
  const auto blocks = static_cast<uint32_t>(words.size() / block.size());
  for (block[0] = 0; block[0] < blocks; ++block[0]) {
    std::memcpy(&words[block[0] * block.size()], block.data(), Bytes(block).size);
  }
  {
    const Buffer buffer = device.create_buffer(bytes);
    const Queue queue = device.create_queue();
    queue.write(buffer, words);
    expect_small_peaks("write", 1);
    std::memset(words.data(), 0, bytes);
    queue.read(buffer, words);
    expect_small_peaks("read", 1);
    EXPECT_TRUE(IsNumberedCopiesOf(block, words));
  }
  device.trim();

  Words numbers(blocks);
  dispatch_into(gather, {.element_count = blocks}, {words}, {numbers});
  expect_small_peaks("input", 1);
  // As on any host, an output is in the device's memory and then in the caller's.
  dispatch_into(scatter, {.element_count = blocks}, {numbers}, {words});
  expect_small_peaks("output", 2);
  EXPECT_TRUE(IsNumberedCopiesOf(Words(block.size()), words));
}

}  // namespace
}  // namespace davit::remote
