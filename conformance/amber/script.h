// One case in the compute subset of AmberScript, as read from its file.

#ifndef DAVIT_CONFORMANCE_AMBER_SCRIPT_H_
#define DAVIT_CONFORMANCE_AMBER_SCRIPT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "conformance/amber/layout.h"
#include "conformance/amber/scalar.h"

namespace davit::amber {

using Bytes = std::vector<std::byte>;

enum class Language : uint8_t { kGlsl, kHlsl, kAssembly, kBinary };

struct Shader {
  size_t line = 0;
  Language language = Language::kGlsl;
  uint32_t spirv_version = 0;  // Zero leaves it open.
  std::string source;
  std::string virtual_path;  // Where its source came from, if from a VIRTUAL_FILE.
  std::string path;          // The same for a FILE.
};

struct Buffer {
  Layout layout;
  Bytes bytes;
  uint64_t width = 0;  // Elements in a row; zero when there is one row.
};

struct BoundRange {
  std::string buffer;
  uint64_t offset = 0;           // The descriptor's and the dynamic one together.
  std::optional<uint64_t> size;  // Absent for the rest of the buffer.
};

struct Pipeline {
  size_t line = 0;
  std::string shader;
  std::string entry_point = "main";
  std::map<uint32_t, uint64_t> constants;  // Bits, by id.
  std::vector<std::string> optimizations;  // Flags of spirv-opt.
  // By set and binding; a range for each element of an array of buffers.
  std::map<std::pair<uint32_t, uint32_t>, std::vector<BoundRange>> bindings;
  std::string push_constants;  // A buffer, or empty.
  uint32_t subgroup_size = 0;  // Zero takes any.
};

struct Run {
  std::string pipeline;
  std::array<uint32_t, 3> grid{};
};

struct Copy {
  std::string source;
  std::string target;
};

struct Tolerance {
  double amount = 0;
  bool percent = false;
};

enum class Comparator : uint8_t { kEq, kNe, kLt, kLe, kGt, kGe };

struct ExpectValues {
  std::string buffer;
  uint64_t offset = 0;  // In bytes.
  Comparator comparator = Comparator::kEq;
  std::optional<Tolerance> tolerance;
  std::vector<Number> values;
};

struct ExpectColour {
  std::string buffer;
  std::array<uint32_t, 2> corner{};
  std::array<uint32_t, 2> extent{};
  std::vector<double> colour;         // RGB or RGBA, from 0 to 1.
  std::vector<Tolerance> tolerances;  // One for all channels, or one for each.
};

enum class Distance : uint8_t { kExact, kRootMeanSquare, kHistogram };

struct ExpectBuffer {
  std::string buffer;
  std::string reference;
  Distance distance = Distance::kExact;
  double tolerance = 0;
};

struct Command {
  size_t line = 0;
  std::variant<Run, Copy, ExpectValues, ExpectColour, ExpectBuffer> action;
};

// A REPEAT, or one command outside any.
struct Block {
  uint32_t repeats = 1;
  std::vector<Command> commands;
};

// Every name that a pipeline or a command uses is declared.
struct Script {
  std::string file;
  std::vector<std::string> capabilities;  // What its features and extensions ask of a device.
  std::map<std::string, std::string> virtual_files;  // By relative path, with no "..".
  std::map<std::string, Shader> shaders;
  std::map<std::string, Buffer> buffers;
  std::map<std::string, Pipeline> pipelines;
  std::vector<Block> blocks;
};

// `file` names the text in messages, and is what the files that it names are relative to. Throws
// CaseError.
Script ParseScript(const std::string& file, std::string_view text);

// Gives what a path holds, or throws std::runtime_error.
using FileReader = std::function<std::string(const std::string& path)>;
Script ParseScript(const std::string& file, std::string_view text, FileReader read);

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_SCRIPT_H_
