#include "tools/scaling/shapes.h"

#include <array>
#include <cstddef>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace davit::scaling {
namespace {

// Each text is repeated, with @ for the piece's number.
struct Pattern {
  const char* name = "";
  const char* globals = "";
  const char* before = "";
  const char* body = "";
};

constexpr std::array<Pattern, 10> kPatterns = {{
    {.name = "straight-line", .body = "x = (x * 3 + y) ^ (x >> 5); y += x * @;"},
    {.name = "accesses", .body = "x += data[i + @]; data[y + @ * n] = x; tile[(i + @) % 64] += x;"},
    {.name = "branches",
     .body = "if (x % 7 > @ % 5) { y += data[x]; } else { data[y] = x; x ^= y + @; }"},
    {.name = "returns", .body = "x += data[y + @]; if (x == @) return; y ^= x;"},
    {.name = "loops",
     .body = "for (uint j = 0; j < n; ++j) { x += data[j + @]; if (x > y) break; } y += x;"},
    {.name = "unrolled loops",
     .body = "{ uint a[4]; for (uint j = 0; j < 4; ++j) a[j] = data[x + j];"
             "  for (uint j = 0; j < 4; ++j) x += a[3 - j] * @; }"},
    {.name = "variables", .before = "uint v@ = data[i + @];", .body = "x = x * v@ + y; y ^= v@;"},
    // Each is live across the branches and loops of all the pieces before its own.
    {.name = "variables and loops",
     .before = "uint v@ = data[i + @];",
     .body = "if (x > @) { for (uint j = 0; j < n; ++j) v@ += data[j]; } x ^= v@;"},
    {.name = "calls",
     .globals =
         "uint F@(uint a, inout uint b) { if (a > b) return data[a]; b += @; return a * b; }",
     .body = "x += F@(x, y);"},
    {.name = "divergent subgroups",
     .body = "if (x % 3 == @ % 3) { y += subgroupAdd(x); if (y == @) return; }"
             "x ^= subgroupBallot(y > x).x;"},
}};

std::string Repeated(const char* text, uint32_t pieces) {
  std::string all;
  for (uint32_t piece = 1; piece <= pieces; ++piece)
    absl::StrAppend(&all, absl::StrReplaceAll(text, {{"@", absl::StrCat(piece)}}), "\n");
  return all;
}

std::string Salt() {
  return absl::StrCat("layout(constant_id = ", kSaltId, ") const uint kSalt = 0;\n");
}

Program Build(const Pattern& pattern, uint32_t pieces) {
  return Program::from_source(absl::StrCat(
      R"(#version 450
      #extension GL_KHR_shader_subgroup_arithmetic : require
      #extension GL_KHR_shader_subgroup_ballot : require
      layout(local_size_x = 64) in;
      layout(binding = 0) buffer Data { uint data[]; };
      layout(push_constant) uniform Count { uint n; };
      shared uint tile[64];
      )",
      Salt(), Repeated(pattern.globals, pieces),
      "void main() { const uint i = gl_GlobalInvocationID.x; uint x = data[i], y = i;\n",
      Repeated(pattern.before, pieces), Repeated(pattern.body, pieces), "data[i] = x + y; }\n"));
}

Program RunOver(const std::string& example, uint32_t times) {
  const std::string source = absl::StrCat(example, "\n#undef main\n", Salt(), "void main() {\n",
                                          Repeated("Example();", times), "}\n");
  return Program::from_source(source, "example.comp", {.defines = {"main=Example"}});
}

}  // namespace

std::vector<Shape> ShapesAsLargeAs(const std::string& example) {
  const size_t bytes = RunOver(example, 1).code().size;
  std::vector<Shape> shapes = {
      {"the example", [example](uint32_t factor) { return RunOver(example, factor); }}};
  for (const Pattern& pattern : kPatterns) {
    const auto build = [&pattern, bytes](uint32_t factor) {
      const size_t piece = Build(pattern, 3).code().size - Build(pattern, 2).code().size;
      return Build(pattern, static_cast<uint32_t>((bytes / piece) + 1) * factor);
    };
    shapes.push_back({pattern.name, build});
  }
  return shapes;
}

}  // namespace davit::scaling
