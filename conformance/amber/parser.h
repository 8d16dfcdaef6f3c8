// The state that the files of the parser share. Its users want ParseScript, in script.h.

#ifndef DAVIT_CONFORMANCE_AMBER_PARSER_H_
#define DAVIT_CONFORMANCE_AMBER_PARSER_H_

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/amber/layout.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {

// A method that reads a statement starts after its keyword, and stops at the end of its last line.
class Parser {
 public:
  Parser(const std::string& file, std::string_view text, FileReader read);
  Script Parse() &&;

 private:
  // parser.cc
  void Statement();
  void Requirement();
  void VirtualFile();
  void ShaderDeclaration();
  void ShaderSource(Shader& shader);
  std::string VirtualPath();
  std::string PathBesideScript();
  std::string FileContents(const std::string& path);
  void RefuseGraphics();

  // parse_buffer.cc
  void StructDeclaration();
  void StructMember(std::array<Layout, 2>& layouts);
  Layout TypeLayout(const std::string& name, Rules rules, uint64_t matrix_stride = 0);
  void BufferDeclaration();
  void BufferContents(Buffer& buffer);
  void BufferFromFile(Buffer& buffer, std::optional<uint64_t> elements);

  // parse_pipeline.cc
  void PipelineDeclaration();
  void DerivedPipeline();
  void PipelineBody(const std::string& name, Pipeline pipeline);
  void Attach(Pipeline& pipeline);
  void Bind(Pipeline& pipeline);
  void BindOffsets(std::vector<BoundRange>& ranges, bool dynamic);
  void Optimizations(Pipeline& pipeline);
  void Subgroup(Pipeline& pipeline);

  // parse_command.cc
  void Repeat();
  Command AnyCommand();
  Command Expect();
  ExpectValues Values(const std::string& buffer, uint32_t offset);
  ExpectColour Colour(const std::string& buffer, uint32_t x);
  std::vector<Tolerance> Tolerances();

  template <typename T>
  std::string NewName(const std::map<std::string, T>& declared, const std::string& kind) {
    std::string name = tokens_.Word("a " + kind + "'s name");
    if (declared.contains(name)) tokens_.Fail("there already is a " + kind + " " + Quote(name));
    return name;
  }

  template <typename T>
  std::string KnownName(const std::map<std::string, T>& declared, const std::string& kind) {
    std::string name = tokens_.Word("a " + kind + "'s name");
    if (!declared.contains(name)) {
      tokens_.Fail("no " + kind + " " + Quote(name) + " is declared before this line");
    }
    return name;
  }

  std::string BufferName() { return KnownName(script_.buffers, "buffer"); }

  Tokens tokens_;
  FileReader read_;
  Script script_;
  std::map<std::string, std::array<Layout, 2>> structs_;  // A layout for each of the Rules.
};

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_PARSER_H_
