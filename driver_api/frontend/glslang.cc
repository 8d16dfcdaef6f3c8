#include "driver_api/frontend/glslang.h"

#include <cstddef>
#include <forward_list>
#include <memory>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/deep_stack.h"
#include "driver_api/frontend/glslang_log.h"
#include "driver_api/frontend/hlsl.h"
#include "driver_api/frontend/hlsl_atomics.h"
#include "driver_api/frontend/hlsl_parameters.h"
#include "driver_api/frontend/macro_limits.h"
#include "driver_api/frontend/scanner.h"
#include "driver_api/frontend/source_file.h"
#include "driver_api/frontend/source_limits.h"
#include "driver_api/frontend/validated.h"
#include "glslang/Public/ResourceLimits.h"
#include "glslang/Public/ShaderLang.h"
#include "glslang/SPIRV/GlslangToSpv.h"

namespace davit::driver {
namespace {

// For source with no #version.
constexpr int kDefaultGlslVersion = 450;

// glslang knows nothing of `#pragma once`.
bool HasPragmaOnce(absl::string_view text) {
  if (!absl::StrContains(text, "once")) return false;
  Scanner scanner(text);
  for (Tokens line; scanner.NextLine(line);) {
    if (IsDirective(line, "pragma") && line.back() == "once") return true;
  }
  return false;
}

// For one pass over a program.
class LimitedIncluder : public glslang::TShader::Includer {
 public:
  LimitedIncluder(const Source& source, IncludedFiles& files)
      : files_(files), is_hlsl_(source.is_hlsl), bytes_(source.file.text.size()) {}

  // What glslang is given for a file. It lives as long as this does.
  const std::string& TextOf(const SourceFile& file) {
    return is_hlsl_ ? respelled_.emplace_front(RespellParameters(file.text)) : file.text;
  }

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    return Include(name, true, includer, depth);
  }
  // Also called after includeLocal fails.
  IncludeResult* includeSystem(const char* name, const char* includer, size_t depth) override {
    return Include(name, false, includer, depth);
  }
  void releaseInclude(IncludeResult* result) override {
    const std::unique_ptr<IncludeResult> owner(result);
  }

  // The first reason for which a file was not included.
  const absl::Status& failure() const { return failure_; }

 private:
  IncludeResult* Include(const char* name, bool quoted, const char* includer, size_t depth) {
    if (!failure_.ok()) return nullptr;
    const absl::StatusOr<const SourceFile*> found = files_.Find(name, quoted, includer);
    failure_ = found.ok() ? Admit(**found, depth) : found.status();
    if (!failure_.ok()) return nullptr;
    const SourceFile& file = **found;
    const bool skip = !included_.insert(&file).second && HasPragmaOnce(file.text);
    const std::string& text = TextOf(file);
    return std::make_unique<IncludeResult>(file.path, text.data(), skip ? 0 : text.size(), nullptr)
        .release();
  }

  absl::Status Admit(const SourceFile& file, size_t depth) {
    // Files with include guards may include each other, so only depth shows a cycle.
    constexpr size_t kMaxDepth = 48;
    if (depth > kMaxDepth) {
      return Invalid(
          "includes of \"%s\" are nested more than %d deep; break the cycle with an include guard "
          "or #pragma once",
          file.path, kMaxDepth);
    }
    // Small files that each include the next twice would otherwise take minutes to reach the limit.
    constexpr size_t kBytesPerInclude = 1024;
    bytes_ += file.text.size() + kBytesPerInclude;
    return CheckProgramSize(bytes_, absl::StrCat("with \"", file.path, "\""));
  }

  IncludedFiles& files_;
  bool is_hlsl_;
  uint64_t bytes_;
  std::forward_list<std::string> respelled_;
  absl::flat_hash_set<const SourceFile*> included_;
  absl::Status failure_;
};

// Given a version with no compute shaders, glslang prints all its built-in functions to stdout.
absl::Status CheckGlslVersion(const SourceFile& file) {
  Scanner scanner(file.text);
  for (Tokens line; scanner.NextLine(line);) {
    if (!IsDirective(line, "version")) continue;
    for (const char* known : {"310", "320", "420", "430", "440", "450", "460"}) {
      if (line.size() > 2 && line[2] == known) return absl::OkStatus();
    }
    return Invalid("%s:%d: compute kernels need #version 420 to 460, 310 es or 320 es", file.path,
                   scanner.line());
  }
  return absl::OkStatus();
}

glslang::EShTargetClientVersion VulkanFor(uint32_t spirv_version) {
  if (spirv_version == 0x10000) return glslang::EShTargetVulkan_1_0;
  if (spirv_version <= 0x10400) return glslang::EShTargetVulkan_1_1;
  return spirv_version == 0x10500 ? glslang::EShTargetVulkan_1_2 : glslang::EShTargetVulkan_1_3;
}

// One pass of glslang over a program.
class GlslangPass {
 public:
  GlslangPass(const Source& source, IncludedFiles& files, uint32_t version)
      : source_(source),
        includer_(source, files),
        path_(source.file.path.c_str()),
        preamble_(
            absl::StrCat("#extension GL_GOOGLE_include_directive : enable\n", source.preamble)) {
    const std::string& text = includer_.TextOf(source.file);
    text_ = text.c_str();
    length_ = static_cast<int>(text.size());
    shader_.setStringsWithLengthsAndNames(&text_, &length_, &path_, 1);
    shader_.setPreamble(preamble_.c_str());
    shader_.setEnvInput(source.is_hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl,
                        EShLangCompute, glslang::EShClientVulkan, 100);
    shader_.setEnvClient(glslang::EShClientVulkan, VulkanFor(version));
    shader_.setEnvTarget(glslang::EShTargetSpv,
                         static_cast<glslang::EShTargetLanguageVersion>(version));
    if (!source.is_hlsl) return;
    shader_.setEntryPoint(source.entry_point.c_str());
    shader_.setAutoMapBindings(true);
    for (int type = 0; type < glslang::EResCount; ++type) {
      shader_.setShiftBinding(static_cast<glslang::TResourceType>(type), kRegisterShift);
    }
  }

  // Leaves errors to Compile, which meets them again.
  std::string Preprocess() {
    std::string text;
    shader_.preprocess(GetDefaultResources(), DefaultVersion(), ENoProfile, false, false,
                       Messages(), &text, includer_);
    // The first line is the preamble's, and would put the others out by one.
    text.erase(0, text.find('\n') + 1);
    return text;
  }

  absl::StatusOr<std::vector<uint32_t>> Compile() {
    if (!shader_.parse(GetDefaultResources(), DefaultVersion(), false, Messages(), includer_)) {
      return ErrorsInLog(shader_.getInfoLog(), source_.file.path, includer_.failure());
    }
    glslang::TProgram program;
    program.addShader(&shader_);
    const bool linked = program.link(Messages()) && (!source_.is_hlsl || program.mapIO());
    // For HLSL this is only a warning, and the kernel would then do nothing.
    if (absl::StrContains(program.getInfoLog(), "Entry point not found") ||
        absl::StrContains(program.getInfoLog(), "Missing entry point")) {
      return Invalid("%s: has no function \"%s\" to be the entry point", source_.file.path,
                     source_.entry_point);
    }
    if (!linked) return ErrorsInLog(program.getInfoLog(), source_.file.path, absl::OkStatus());
    glslang::SpvOptions options;
    options.generateDebugInfo = true;
    options.disableOptimizer = true;
    spv::SpvBuildLogger logger;
    std::vector<uint32_t> words;
    glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), words, &logger, &options);
    const std::string log = logger.getAllMessages();
    if (absl::StrContains(log, "error: ") || absl::StrContains(log, "Missing functionality")) {
      return absl::UnimplementedError(
          absl::StrCat(source_.file.path, ": glslang: ", absl::StripAsciiWhitespace(log)));
    }
    return words;
  }

 private:
  int DefaultVersion() const { return source_.is_hlsl ? 500 : kDefaultGlslVersion; }

  EShMessages Messages() const {
    const unsigned language = source_.is_hlsl ? EShMsgReadHlsl | EShMsgHlslOffsets : 0;
    return static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules | EShMsgDebugInfo |
                                    language);
  }

  const Source& source_;
  LimitedIncluder includer_;
  // The shader points to these four.
  const char* text_ = nullptr;
  int length_ = 0;
  const char* path_;
  std::string preamble_;
  glslang::TShader shader_{EShLangCompute};
};

absl::Status CompileAsVersion(const Source& source, IncludedFiles& files, uint32_t version,
                              std::vector<uint32_t>& words) {
  const std::string& path = source.file.path;
  const std::string preprocessed = GlslangPass(source, files, version).Preprocess();
  DAVIT_RETURN_IF_ERROR(CheckSourceNesting(preprocessed, path));
  if (source.is_hlsl) DAVIT_RETURN_IF_ERROR(CheckParameters(preprocessed, path));
  DAVIT_ASSIGN_OR_RETURN(words, GlslangPass(source, files, version).Compile());
  DAVIT_RETURN_IF_ERROR(CheckProgramSize(words.size() * sizeof(uint32_t), path));
  if (source.is_hlsl) DAVIT_RETURN_IF_ERROR(At(path, AssignRegisters(words)));
  absl::Status status = ValidateOnce(words, path).status();
  for (const auto mend : {CastAtomicOperands, Legalize}) {
    if (source.is_hlsl && absl::IsInvalidArgument(status) && mend(words))
      status = ValidateOnce(words, path).status();
  }
  return status;
}

absl::Status CompileAsBestVersion(const Source& source, IncludedFiles& files,
                                  std::vector<uint32_t>& words) {
  // Never finalised: it keeps the tables of built-in functions, which are slow to make.
  static const bool kStarted = glslang::InitializeProcess();
  if (!kStarted) return absl::InternalError("glslang did not start");
  if (!source.is_hlsl) DAVIT_RETURN_IF_ERROR(CheckGlslVersion(source.file));
  DAVIT_RETURN_IF_ERROR(CheckMacros(source, files));
  if (source.spirv_version != 0)
    return CompileAsVersion(source, files, source.spirv_version, words);
  absl::Status status;
  for (const uint32_t version : {0x10300, 0x10500, 0x10600}) {
    status = CompileAsVersion(source, files, version, words);
    if (!absl::StrContains(status.message(), "SPIR-V 1.") &&
        !absl::StrContains(status.message(), "SPIR-V version"))
      break;
  }
  return status;
}

}  // namespace

absl::StatusOr<std::vector<uint32_t>> CompileSource(const Source& source, IncludedFiles& files) {
  std::vector<uint32_t> words;
  DAVIT_RETURN_IF_ERROR(OnDeepStack([&] { return CompileAsBestVersion(source, files, words); }));
  return words;
}

}  // namespace davit::driver
