// One dispatch with all its data, and what a device makes of it.

#ifndef DAVIT_CONFORMANCE_DIFFERENTIAL_JOB_H_
#define DAVIT_CONFORMANCE_DIFFERENTIAL_JOB_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "davit/davit.hpp"

namespace davit::differential {

using Words = std::vector<uint32_t>;

struct Settings {
  uint32_t spirv_version = 0x10300;
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 4> parameters = {};  // Push constants.
  std::array<uint32_t, 3> constants = {};   // By id. Each has 32 bits, or is a bool.
  bool indirect = false;
  bool unchecked = false;  // On a device that has it.
};

// The words before and after the range must not change, so they are compared too.
struct BoundBuffer {
  std::string name;
  uint32_t binding = 0;
  bool uniform = false;
  uint32_t offset = 0;
  uint32_t bytes = 0;
  Words words;
};

struct Job {
  std::string source;  // GLSL.
  Settings settings;
  std::vector<BoundBuffer> buffers;
};

// What each of a job's buffers holds afterwards.
using Results = std::vector<Words>;

// These two throw davit::Error.
Program Compile(const Job& job);
Results Execute(const Job& job, const Program& program, Device& device);

// "\"hashes\" at byte 12: 0x1 against 0x3", or empty if they are equal.
std::string FirstDifference(const Job& job, const Results& first, const Results& second);

// The job in AmberScript, after `comment`. It expects the words of `expected` that the job changes
// or that `other` has wrong. Either may be empty.
std::string AmberCase(const Job& job, const std::string& comment, const Results& expected,
                      const Results& other);

}  // namespace davit::differential

#endif  // DAVIT_CONFORMANCE_DIFFERENTIAL_JOB_H_
