#include "conformance/amber/parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "conformance/amber/features.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {
namespace {

uint32_t TargetVersion(Tokens& tokens) {
  static constexpr auto kMinors = std::to_array<uint32_t>({0, 1, 2, 3, 4, 5, 6, 0, 3, 4, 5, 6, 6});
  const size_t choice = tokens.Choice({"spv1.0", "spv1.1", "spv1.2", "spv1.3", "spv1.4", "spv1.5",
                                       "spv1.6", "vulkan1.0", "vulkan1.1", "vulkan1.1spv1.4",
                                       "vulkan1.2", "vulkan1.3", "vulkan1.4"});
  return 0x10000 | (kMinors.at(choice) << 8);
}

std::string DecodeHexBytes(const std::string& text, const Tokens& tokens) {
  std::string bytes;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    uint8_t byte = 0;
    const char* end = word.data() + word.size();
    const auto [stop, error] =
        std::from_chars(word.data() + (word.starts_with("0x") ? 2 : 0), end, byte, 16);
    if (error != std::errc() || stop != end) {
      tokens.Fail("SPIRV-HEX takes bytes such as 0x07, but has " + Quote(word));
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace

Script ParseScript(const std::string& file, std::string_view text) {
  return ParseScript(file, text, ReadFile);
}

Script ParseScript(const std::string& file, std::string_view text, FileReader read) {
  return Parser(file, text, std::move(read)).Parse();
}

Parser::Parser(const std::string& file, std::string_view text, FileReader read)
    : tokens_(file, text), read_(std::move(read)) {
  script_.file = file;
}

Script Parser::Parse() && {
  while (tokens_.NextStatement()) {
    Statement();
    tokens_.EndStatement();
  }
  // A truncated or empty file must not pass for want of anything to check.
  if (std::ranges::all_of(script_.blocks, [](const Block& b) { return b.commands.empty(); })) {
    tokens_.Fail("the case has no RUN and no EXPECT");
  }
  return std::move(script_);
}

void Parser::Statement() {
  static constexpr auto kStatements =
      std::to_array<std::pair<std::string_view, void (Parser::*)()>>({
          {"BUFFER", &Parser::BufferDeclaration},
          {"DERIVE_PIPELINE", &Parser::DerivedPipeline},
          {"DEVICE_EXTENSION", &Parser::Requirement},
          {"DEVICE_FEATURE", &Parser::Requirement},
          {"DEVICE_PROPERTY", &Parser::Requirement},
          {"PIPELINE", &Parser::PipelineDeclaration},
          {"REPEAT", &Parser::Repeat},
          {"SHADER", &Parser::ShaderDeclaration},
          {"STRUCT", &Parser::StructDeclaration},
          {"VIRTUAL_FILE", &Parser::VirtualFile},
      });
  for (const auto& [keyword, read] : kStatements) {
    if (tokens_.Accept(keyword)) {
      (this->*read)();
      return;
    }
  }
  // The next two set up Amber's own use of Vulkan, and ask nothing of a device.
  if (tokens_.Accept("INSTANCE_EXTENSION")) {
    tokens_.Word("an extension's name");
  } else if (tokens_.Accept("SET")) {
    tokens_.Require("ENGINE_DATA");
    tokens_.Require("fence_timeout_ms");
    tokens_.Unsigned("a time");
  } else {
    script_.blocks.push_back({1, {AnyCommand()}});
  }
}

void Parser::RefuseGraphics() {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"IMAGE", "SAMPLER", "SAMPLER_ARRAY", "CLEAR", "CLEAR_COLOR", "PNG", "OPENCL-C", "graphics",
       "vertex", "fragment", "geometry", "tessellation_control", "tessellation_evaluation",
       "storage_image", "sampled_image", "combined_image_sampler", "uniform_texel_buffer",
       "storage_texel_buffer"});
  if (std::ranges::find(kWords, tokens_.Peek()) != kWords.end()) {
    tokens_.Fail(Quote(tokens_.Peek()) +
                 " is not supported; cases run Vulkan compute shaders on buffers only");
  }
}

void Parser::Requirement() {
  const std::string name = tokens_.Word("the name of a feature or an extension");
  const std::string_view capability = CapabilityFor(name);
  if (!capability.empty()) script_.capabilities.emplace_back(capability);
}

std::string Parser::VirtualPath() {
  std::string text = tokens_.Word("a path");
  std::ranges::replace(text, '\\', '/');
  const std::filesystem::path path = std::filesystem::path(text).lexically_normal();
  if (!path.has_filename() || path.is_absolute() || *path.begin() == ".." || path == ".") {
    tokens_.Fail("a virtual file's path must be relative and stay below its root: " + Quote(text));
  }
  return path.string();
}

void Parser::VirtualFile() {
  const std::string path = VirtualPath();
  if (script_.virtual_files.contains(path)) {
    tokens_.Fail("there already is a virtual file " + Quote(path));
  }
  script_.virtual_files[path] = tokens_.Body("VIRTUAL_FILE");
}

std::string Parser::PathBesideScript() {
  return (std::filesystem::path(script_.file).parent_path() / tokens_.Word("a path")).string();
}

std::string Parser::FileContents(const std::string& path) {
  try {
    return read_(path);
  } catch (const std::runtime_error& error) {
    tokens_.Fail(error.what());
  }
}

void Parser::ShaderDeclaration() {
  Shader shader;
  shader.line = tokens_.line();
  RefuseGraphics();
  tokens_.Choice({"compute", "multi"});
  const std::string name = NewName(script_.shaders, "shader");
  RefuseGraphics();
  const bool hex = tokens_.Peek() == "SPIRV-HEX";
  const size_t format = tokens_.Choice({"GLSL", "HLSL", "SPIRV-ASM", "SPIRV-BIN", "SPIRV-HEX"});
  shader.language = hex ? Language::kBinary : static_cast<Language>(format);
  if (tokens_.Accept("TARGET_ENV")) shader.spirv_version = TargetVersion(tokens_);
  ShaderSource(shader);
  if (hex) shader.source = DecodeHexBytes(shader.source, tokens_);
  script_.shaders[name] = std::move(shader);
}

void Parser::ShaderSource(Shader& shader) {
  if (tokens_.Accept("VIRTUAL_FILE")) {
    shader.virtual_path = VirtualPath();
    const auto found = script_.virtual_files.find(shader.virtual_path);
    if (found == script_.virtual_files.end()) {
      tokens_.Fail("no virtual file " + Quote(shader.virtual_path) + " is declared before this");
    }
    shader.source = found->second;
  } else if (tokens_.Accept("FILE")) {
    shader.path = PathBesideScript();
    shader.source = FileContents(shader.path);
  } else {
    shader.source = tokens_.Body("SHADER");
  }
}

}  // namespace davit::amber
