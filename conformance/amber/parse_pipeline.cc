// PIPELINE and DERIVE_PIPELINE.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/amber/features.h"
#include "conformance/amber/layout.h"
#include "conformance/amber/parser.h"
#include "conformance/amber/scalar.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {

void Parser::PipelineDeclaration() {
  RefuseGraphics();
  tokens_.Require("compute");
  PipelineBody(NewName(script_.pipelines, "pipeline"), {});
}

void Parser::DerivedPipeline() {
  const std::string name = NewName(script_.pipelines, "pipeline");
  tokens_.Require("FROM");
  PipelineBody(name, script_.pipelines.at(KnownName(script_.pipelines, "pipeline")));
}

void Parser::PipelineBody(const std::string& name, Pipeline pipeline) {
  pipeline.line = tokens_.line();
  tokens_.EndStatement();
  for (; tokens_.NextInBlock("PIPELINE", pipeline.line); tokens_.EndStatement()) {
    switch (tokens_.Choice({"ATTACH", "BIND", "SHADER_OPTIMIZATION", "SUBGROUP"})) {
      case 0:
        Attach(pipeline);
        break;
      case 1:
        Bind(pipeline);
        break;
      case 2:
        Optimizations(pipeline);
        break;
      default:
        Subgroup(pipeline);
    }
  }
  if (pipeline.shader.empty()) tokens_.Fail("the pipeline " + Quote(name) + " has no ATTACH");
  script_.pipelines[name] = std::move(pipeline);
}

void Parser::Attach(Pipeline& pipeline) {
  pipeline.shader = KnownName(script_.shaders, "shader");
  if (tokens_.Accept("TYPE")) tokens_.Require("compute");
  while (!tokens_.Peek().empty()) {
    if (tokens_.Choice({"ENTRY_POINT", "SPECIALIZE"}) == 0) {
      pipeline.entry_point = tokens_.Word("an entry point");
      continue;
    }
    const uint32_t id = tokens_.Unsigned("a constant's id");
    tokens_.Require("AS");
    const std::string type = tokens_.Word("a type");
    const std::optional<Scalar> scalar = ScalarNamed(type);
    if (!scalar) tokens_.Fail("SPECIALIZE takes a scalar type such as uint32, not " + Quote(type));
    pipeline.constants[id] = scalar->Encode(tokens_.NumberFor(*scalar));
  }
}

void Parser::Bind(Pipeline& pipeline) {
  RefuseGraphics();
  const bool array = tokens_.Choice({"BUFFER", "BUFFER_ARRAY"}) == 1;
  std::vector<BoundRange> ranges = {{BufferName()}};
  while (array && tokens_.Peek() != "AS") ranges.push_back({BufferName()});
  tokens_.Require("AS");
  if (!array && tokens_.Accept("push_constant")) {
    pipeline.push_constants = ranges[0].buffer;
    return;
  }
  RefuseGraphics();
  const bool dynamic =
      tokens_.Choice({"storage", "uniform", "storage_dynamic", "uniform_dynamic"}) >= 2;
  tokens_.Require("DESCRIPTOR_SET");
  const uint32_t set = tokens_.Unsigned("a set");
  tokens_.Require("BINDING");
  const uint32_t binding = tokens_.Unsigned("a binding");
  BindOffsets(ranges, dynamic);
  pipeline.bindings[{set, binding}] = std::move(ranges);
}

void Parser::BindOffsets(std::vector<BoundRange>& ranges, bool dynamic) {
  const auto add_offsets = [&] {
    for (BoundRange& range : ranges) range.offset += tokens_.Unsigned("an offset for each buffer");
  };
  if (dynamic) {
    tokens_.Require("OFFSET");
    add_offsets();
  }
  if (tokens_.Accept("DESCRIPTOR_OFFSET")) add_offsets();
  if (tokens_.Accept("DESCRIPTOR_RANGE")) {
    for (BoundRange& range : ranges) {
      if (!tokens_.Accept("-1")) range.size = tokens_.Unsigned("a range for each buffer");
    }
  }
}

void Parser::Optimizations(Pipeline& pipeline) {
  const size_t line = tokens_.line();
  KnownName(script_.shaders, "shader");
  pipeline.optimizations.clear();
  while (tokens_.NextInBlock("SHADER_OPTIMIZATION", line)) {
    const std::string flag = tokens_.Word("a pass");
    pipeline.optimizations.push_back(flag.starts_with('-') ? flag : "--" + flag);
  }
}

// A device has one subgroup size and fills its subgroups in order. That meets FULLY_POPULATED and
// VARYING_SIZE either way, and is both MIN and MAX.
void Parser::Subgroup(Pipeline& pipeline) {
  const size_t line = tokens_.line();
  KnownName(script_.shaders, "shader");
  script_.capabilities.emplace_back(kSubgroups);
  for (tokens_.EndStatement(); tokens_.NextInBlock("SUBGROUP", line); tokens_.EndStatement()) {
    if (tokens_.Choice({"REQUIRED_SIZE", "FULLY_POPULATED", "VARYING_SIZE"}) != 0) {
      tokens_.Choice({"on", "off"});
    } else if (tokens_.Accept("MIN") || tokens_.Accept("MAX")) {
      pipeline.subgroup_size = 0;
    } else {
      pipeline.subgroup_size = tokens_.Unsigned("a subgroup size");
    }
  }
}

}  // namespace davit::amber
