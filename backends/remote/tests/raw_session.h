// A raw client with one object of each kind, and right requests for tests to spoil.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_RAW_SESSION_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_RAW_SESSION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "backends/remote/tests/raw_client.h"
#include "davit/davit.hpp"
#include "remote.pb.h"

namespace davit::remote {

struct RawSession {
  static constexpr uint64_t kBufferBytes = 256;

  // The ids that requests name.
  struct Objects {
    uint64_t backend = 0;
    uint64_t device = 0;
    uint64_t buffer = 0;
    uint64_t pipeline = 0;  // Of ScaleProgram.
    uint64_t queue = 0;
    uint64_t list = 0;
  };

  struct Sample {
    std::string name;
    wire::Request request;
    std::string payload{};
  };

  explicit RawSession(int port, bool checks = false);

  // A request for the program's pipeline. Its payload is the program's code.
  wire::Request PipelineRequest(const Program& program, uint32_t flags = 0) const;
  // One of most kinds. None destroys anything.
  static std::vector<Sample> SamplesOn(const Objects& objects);
  static Sample SampleOn(const Objects& objects, const std::string& name);
  wire::Reply Ask(const Sample& sample) {
    return client.Ask(sample.request, Bytes(sample.payload));
  }
  void Destroy(uint64_t id);

  RawClient client;
  Objects objects;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_RAW_SESSION_H_
