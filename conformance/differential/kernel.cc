#include "conformance/differential/kernel.h"

#include <array>
#include <cctype>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>

#include "conformance/differential/job.h"
#include "conformance/differential/random.h"

namespace davit::differential {
namespace {

constexpr uint32_t kGuardWords = 4;

// Each extension follows a piece of text that calls for it.
constexpr auto kExtensions = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"", "EXT_shader_explicit_arithmetic_types"},
    {"unroll", "EXT_control_flow_attributes"},
    {"wide_totals", "EXT_shader_atomic_int64"},
    {"EXT(", "EXT_integer_dot_product"},
    {"Rotate", "KHR_shader_subgroup_rotate"},
    {"ubgroup", "KHR_shader_subgroup_arithmetic"},
    {"ubgroup", "KHR_shader_subgroup_ballot"},
    {"subgroupA", "KHR_shader_subgroup_vote"},
    {"Clustered", "KHR_shader_subgroup_clustered"},
    {"Quad", "KHR_shader_subgroup_quad"},
    {"Shuffle", "KHR_shader_subgroup_shuffle"},
    {"Shuffle", "KHR_shader_subgroup_shuffle_relative"},
    {"subgroup", "EXT_shader_subgroup_extended_types_int8"},
    {"subgroup", "EXT_shader_subgroup_extended_types_int16"},
    {"subgroup", "EXT_shader_subgroup_extended_types_int64"},
    {"subgroup", "EXT_shader_subgroup_extended_types_float16"},
});

void AddNames(const std::string& text, std::set<std::string>& names) {
  std::string name;
  for (const char letter : text + ' ') {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      name += letter;
    } else if (!name.empty()) {
      names.insert(std::exchange(name, {}));
    }
  }
}

std::string Indented(const std::string& text) {
  std::istringstream lines(text);
  std::string indented;
  size_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty()) continue;
    if (line.starts_with('}')) --depth;
    indented.append(2 * depth, ' ').append(line).append("\n");
    if (line.ends_with('{')) ++depth;
  }
  return indented;
}

std::string Preamble(const Kernel& kernel, const std::string& code) {
  std::ostringstream out;
  out << "#version 450\n";
  for (const auto& [sign, extension] : kExtensions) {
    if (code.find(sign) != std::string::npos) out << "#extension GL_" << extension << " : enable\n";
  }
  out << "layout(local_size_x = " << kernel.workgroup[0]
      << ", local_size_y = " << kernel.workgroup[1] << ", local_size_z = " << kernel.workgroup[2]
      << ") in;\n";
  return out.str();
}

// Edge cases and small numbers are as likely as each other, and rarer than noise.
uint32_t InputWord(Random& random) {
  if (!random.OneIn(3)) return random.Word();
  if (random.OneIn(2)) return random.Below(40);
  return random.Among<uint32_t>(
      {0, 0xffffffff, 0x80000000, 0x7fffffff, 0x80008000, 0x7f80ff01, 0x7f800000, 0x3f800000});
}

BoundBuffer Filled(const Kernel& kernel, const std::string& name, const Storage& storage) {
  uint32_t invocations = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    invocations *= kernel.workgroup[axis] * kernel.settings.grid[axis];
  }
  const uint32_t bytes = storage.fixed_bytes + (storage.invocation_bytes * invocations);
  Words words(((storage.offset + bytes) / 4) + kGuardWords);
  Random random((kernel.seed << 8) + storage.binding);
  if (storage.invocation_bytes == 0) {
    for (uint32_t& word : words) word = InputWord(random);
  } else {
    std::iota(words.begin(), words.end(), random.Word() / 2);
  }
  return {name, storage.binding, storage.uniform, storage.offset, bytes, std::move(words)};
}

}  // namespace

std::string Print(const Node& node) {
  std::string text;
  if (node.kind == Node::Kind::kBlock) {
    for (const Node& statement : node.children) text += Print(statement) + '\n';
  }
  for (size_t i = 0; i < node.text.size(); ++i) {
    if (node.text[i] == '$') {
      text += Print(node.children.at(node.text[++i] - '0'));
    } else {
      text += node.text[i];
    }
  }
  return text;
}

Job JobFor(const Kernel& kernel) {
  Job job{.settings = kernel.settings};
  std::string declarations;
  std::string statements = Print(kernel.main);
  std::set<std::string> used;
  AddNames(statements, used);
  for (size_t i = kernel.globals.size(); i-- > 0;) {
    const Global& global = kernel.globals[i];
    if (!used.contains(global.name)) continue;
    const std::string declaration = Print(global.declaration) + '\n';
    AddNames(declaration + global.setup, used);
    declarations.insert(0, declaration);
    statements.insert(0, global.setup + '\n');
    if (global.storage) job.buffers.push_back(Filled(kernel, global.name, *global.storage));
  }
  const std::string code = Indented(declarations + "void main() {\n" + statements + "\n}");
  job.source = Preamble(kernel, code) + code;
  return job;
}

}  // namespace davit::differential
