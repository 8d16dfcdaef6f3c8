// Reads any text as AmberScript, and checks its expectations against the buffers as declared.

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "conformance/amber/expect.h"
#include "conformance/amber/layout.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"
#include "tools/fuzzing/target.h"

namespace davit::fuzz {
namespace {

// Does what the runner does without a device. Each `at` checks that a name is declared.
struct DryRun {
  void operator()(const amber::Run& run) const {
    Require(script.pipelines.contains(run.pipeline), "a RUN names a pipeline");
  }
  void operator()(const amber::Copy& copy) const {
    const amber::Buffer& source = script.buffers.at(copy.source);
    amber::Buffer& target = script.buffers.at(copy.target);
    if (!target.bytes.empty() && target.bytes.size() != source.bytes.size()) return;
    target.bytes = source.bytes;
    target.width = source.width;
  }
  void operator()(const amber::ExpectBuffer& expect) const {
    amber::Check(expect, script.buffers.at(expect.buffer), script.buffers.at(expect.reference));
  }
  void operator()(const auto& expect) const {
    amber::Check(expect, script.buffers.at(expect.buffer));
  }

  amber::Script& script;
};

void CheckDeclarations(const amber::Script& script) {
  for (const auto& [name, buffer] : script.buffers) {
    Require(!buffer.layout.fields.empty(), "a layout has fields");
    for (const amber::Field& field : buffer.layout.fields) {
      Require(field.offset + field.type.bytes <= buffer.layout.stride, "fields fit the stride");
    }
    Require(buffer.bytes.size() % buffer.layout.stride == 0, "a buffer holds whole elements");
  }
  for (const auto& [name, pipeline] : script.pipelines) {
    Require(script.shaders.contains(pipeline.shader), "a pipeline names a shader");
    for (const auto& [place, ranges] : pipeline.bindings) {
      for (const amber::BoundRange& range : ranges) {
        Require(script.buffers.contains(range.buffer), "a BIND names a buffer");
      }
    }
  }
  for (const auto& [path, contents] : script.virtual_files) {
    Require(!path.starts_with('/') && ("/" + path + "/").find("/../") == std::string::npos,
            "a virtual file stays below its root");
  }
}

bool RunAmber(std::string_view input) {
  // No path reaches the file system: each file holds what follows the script's first zero byte.
  const size_t zero = input.find('\0');
  const auto read = [&](const std::string& /*path*/) {
    return std::string(zero == std::string_view::npos ? "1 2 3 4" : input.substr(zero + 1));
  };
  amber::Script script;
  try {
    script = amber::ParseScript("fuzz.amber", input.substr(0, zero), read);
  } catch (const amber::CaseError&) {
    return false;
  }
  CheckDeclarations(script);
  for (const amber::Block& block : script.blocks) {
    for (const amber::Command& command : block.commands) std::visit(DryRun{script}, command.action);
  }
  return true;
}

// Short, so that a mutation is likely to hit a statement and not a shader's text.
constexpr std::string_view kEveryStatement = R"(DEVICE_FEATURE shaderInt64
SET ENGINE_DATA fence_timeout_ms 1
VIRTUAL_FILE "a/b.h"
END
SHADER compute s GLSL TARGET_ENV spv1.3 VIRTUAL_FILE a/b.h
SHADER compute h SPIRV-HEX
0x03 02
END
STRUCT t STRIDE 128
mat2x3<float> m MATRIX_STRIDE 16
vec2<int16>[] a OFFSET 64 ARRAY_STRIDE 8
END
BUFFER a DATA_TYPE t STD140 SIZE 2 FILL 1
BUFFER b DATA_TYPE float16 SIZE 4 SERIES_FROM 1 INC_BY .5
BUFFER c FORMAT B8G8R8A8_UNORM WIDTH 2 HEIGHT 2
BUFFER d FORMAT B8G8R8A8_UNORM
BUFFER e DATA_TYPE vec2<double> SIZE 1 FILE TEXT f
BUFFER f FORMAT A2B10G10R10_UINT_PACK32 FILE BINARY f
PIPELINE compute p
ATTACH s ENTRY_POINT main SPECIALIZE 1 AS float 2
BIND BUFFER_ARRAY a b AS storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 0 4 DESCRIPTOR_RANGE -1 4
BIND BUFFER e AS push_constant
SHADER_OPTIMIZATION s
-O
END
SUBGROUP s
REQUIRED_SIZE 32
END
END
DERIVE_PIPELINE q FROM p
END
REPEAT 2
RUN q 1 1 1
COPY c TO d
END
EXPECT b IDX 2 TOLERANCE 1% EQ 1.5 2
EXPECT c IDX 0 1 SIZE 2 1 EQ_RGBA 0 0 0 0 TOLERANCE 1 2%
EXPECT c EQ_HISTOGRAM_EMD_BUFFER d TOLERANCE 0.1
EXPECT a RMSE_BUFFER a TOLERANCE 0
EXPECT c EQ_BUFFER d
)";

Inputs AmberSeeds(const Folders& folders) {
  Inputs seeds = FilesUnder(folders, ".amber");
  // The parser passes over a shader's text, so that is cut to leave room for the rest.
  for (std::string& seed : seeds) {
    for (size_t at = 0; (at = seed.find("\nSHADER ", at + 1)) != std::string::npos;) {
      const size_t body = seed.find('\n', at + 1);
      const size_t end = seed.find("\nEND", at + 1);
      if (end != std::string::npos) seed.erase(body, end - body);
    }
  }
  seeds.emplace_back(kEveryStatement);
  return seeds;
}

}  // namespace

Target AmberTarget() { return {"amber", RunAmber, AmberSeeds}; }

}  // namespace davit::fuzz
