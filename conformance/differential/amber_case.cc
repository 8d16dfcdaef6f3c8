// Writes a job as a case that davit-conformance runs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <span>
#include <sstream>
#include <string>

#include "conformance/differential/job.h"

namespace davit::differential {
namespace {

constexpr size_t kWordsInLine = 6;

void WriteBuffer(std::ostream& out, const std::string& name, std::span<const uint32_t> words) {
  out << "BUFFER " << name << " DATA_TYPE uint32 ";
  const auto breaks_series = [](uint32_t word, uint32_t next) { return next != word + 1; };
  if (std::ranges::adjacent_find(words, breaks_series) == words.end()) {
    out << "SIZE " << words.size() << " SERIES_FROM " << words[0] << " INC_BY 1\n";
    return;
  }
  out << "DATA";
  for (size_t i = 0; i < words.size(); ++i) {
    out << (i % kWordsInLine == 0 ? "\n  " : " ") << words[i];
  }
  out << "\nEND\n";
}

void WritePipeline(std::ostream& out, const Job& job, bool has_parameters) {
  out << "\nPIPELINE compute pipeline\n  ATTACH generated";
  for (size_t id = 0; id < job.settings.constants.size(); ++id) {
    if (job.source.find("constant_id = " + std::to_string(id)) == std::string::npos) continue;
    out << " SPECIALIZE " << id << " AS uint32 " << job.settings.constants[id];
  }
  out << '\n';
  if (has_parameters) out << "  BIND BUFFER push AS push_constant\n";
  for (const BoundBuffer& bound : job.buffers) {
    out << "  BIND BUFFER " << bound.name << " AS " << (bound.uniform ? "uniform" : "storage")
        << " DESCRIPTOR_SET 0 BINDING " << bound.binding << " DESCRIPTOR_OFFSET " << bound.offset
        << " DESCRIPTOR_RANGE " << bound.bytes << '\n';
  }
  out << "END\n\n";
}

void WriteExpectations(std::ostream& out, const BoundBuffer& bound, const Words& expected,
                       const Words& other) {
  const auto matters = [&](size_t i) {
    return i < expected.size() && (expected[i] != bound.words[i] || expected[i] != other[i]);
  };
  for (size_t i = 0; i < expected.size();) {
    if (!matters(i)) {
      ++i;
      continue;
    }
    out << "EXPECT " << bound.name << " IDX " << 4 * i << " EQ";
    for (const size_t end = i + kWordsInLine; i < end && matters(i); ++i) out << ' ' << expected[i];
    out << '\n';
  }
}

}  // namespace

std::string AmberCase(const Job& job, const std::string& comment, const Results& expected,
                      const Results& other) {
  const Settings& settings = job.settings;
  std::ostringstream out;
  out << "#!amber\n";
  std::istringstream lines(comment);
  for (std::string line; std::getline(lines, line);) out << "# " << line << '\n';
  if (settings.indirect) out << "# Run it with --indirect.\n";
  if (settings.unchecked) out << "# It ran with `unchecked`, which a case cannot ask for.\n";
  out << "\nSHADER compute generated GLSL TARGET_ENV spv1." << (settings.spirv_version >> 8 & 0xff)
      << '\n'
      << job.source << "END\n\n";
  const bool has_parameters = job.source.find("push_constant") != std::string::npos;
  if (has_parameters) WriteBuffer(out, "push", settings.parameters);
  for (const BoundBuffer& bound : job.buffers) WriteBuffer(out, bound.name, bound.words);
  WritePipeline(out, job, has_parameters);
  out << "RUN pipeline " << settings.grid[0] << ' ' << settings.grid[1] << ' ' << settings.grid[2]
      << '\n';
  for (size_t i = 0; i < expected.size(); ++i) {
    WriteExpectations(out, job.buffers[i], expected[i], other.empty() ? expected[i] : other[i]);
  }
  return out.str();
}

}  // namespace davit::differential
