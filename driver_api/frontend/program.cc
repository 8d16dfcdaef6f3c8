#include "driver_api/frontend/program.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/assembly.h"
#include "driver_api/frontend/glslang.h"
#include "driver_api/frontend/source.h"
#include "driver_api/frontend/source_file.h"
#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/translation_cache.h"
#include "driver_api/frontend/validated.h"

namespace davit::driver {
namespace {

absl::StatusOr<uint32_t> LanguageOf(const DavitProgramDesc& desc) {
  if (desc.language > DAVIT_LANGUAGE_HLSL)
    return Invalid("language %d is no DavitLanguage", desc.language);
  if (desc.language != DAVIT_LANGUAGE_BY_EXTENSION) return desc.language;
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(desc.path).extension().string());
  if (extension == ".comp" || extension == ".glsl") return DAVIT_LANGUAGE_GLSL;
  if (extension == ".hlsl") return DAVIT_LANGUAGE_HLSL;
  if (extension == ".spv") return DAVIT_LANGUAGE_SPIRV;
  if (extension == ".spvasm") return DAVIT_LANGUAGE_SPIRV_ASSEMBLY;
  return Invalid("its extension gives no language; use .comp, .glsl, .hlsl, .spv or .spvasm");
}

// Refuses what the language has no use for.
absl::Status CheckProgramOptions(const DavitProgramDesc& desc) {
  DAVIT_RETURN_IF_ERROR(CheckReserved(desc.reserved, "DavitProgramDesc"));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.defines, desc.define_count, "DavitProgramDesc.defines"));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.include_folders, desc.include_folder_count,
                                   "DavitProgramDesc.include_folders"));
  if (desc.spirv_version != 0 && !IsSpirvVersion(desc.spirv_version)) {
    return Invalid("spirv_version is 0x%x; it goes from 0x10000 for 1.0 to 0x10600 for 1.6",
                   desc.spirv_version);
  }
  const bool has_preprocessor =
      desc.language == DAVIT_LANGUAGE_GLSL || desc.language == DAVIT_LANGUAGE_HLSL;
  if (!has_preprocessor && (desc.define_count != 0 || desc.include_folder_count != 0)) {
    return Invalid("SPIR-V has no preprocessor, so it takes no defines and no include folders");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> DirectiveFor(absl::string_view define) {
  const size_t equals = std::min(define.find('='), define.size());
  const absl::string_view name = define.substr(0, std::min(equals, define.find('(')));
  const auto in_name = [](char each) { return absl::ascii_isalnum(each) || each == '_'; };
  if (name.empty() || absl::ascii_isdigit(name[0]) || !std::ranges::all_of(name, in_name) ||
      define.find_first_of("\r\n") != absl::string_view::npos || define.back() == '\\') {
    return Invalid("the define \"%s\" is not NAME or NAME=VALUE on one line", define);
  }
  return absl::StrCat("#define ", define.substr(0, equals), " ",
                      equals == define.size() ? "1" : define.substr(equals + 1), "\n");
}

absl::StatusOr<Source> SourceFor(const DavitProgramDesc& desc, SourceFile file) {
  Source source = {.file = std::move(file),
                   .is_hlsl = desc.language == DAVIT_LANGUAGE_HLSL,
                   .spirv_version = desc.spirv_version};
  source.entry_point =
      source.is_hlsl && !OrEmpty(desc.entry_point).empty() ? desc.entry_point : "main";
  for (const char* define : absl::MakeSpan(desc.defines, desc.define_count)) {
    const absl::StatusOr<std::string> directive = DirectiveFor(OrEmpty(define));
    DAVIT_RETURN_IF_ERROR(At(desc.path, directive.status()));
    source.preamble += *directive;
  }
  for (const char* folder : absl::MakeSpan(desc.include_folders, desc.include_folder_count)) {
    DAVIT_RETURN_IF_ERROR(At(desc.path, CheckGiven(folder, "an include folder")));
    source.include_folders.emplace_back(folder);
  }
  return source;
}

absl::StatusOr<std::vector<uint32_t>> TakeBinary(const DavitProgramDesc& desc) {
  std::vector<uint32_t> storage;
  DAVIT_ASSIGN_OR_RETURN(const Words words, NativeWords(desc.source, desc.path, storage));
  if (desc.spirv_version != 0 && desc.spirv_version != words[1]) {
    return Invalid("%s: is SPIR-V %s, and cannot be made %s", desc.path, VersionText(words[1]),
                   VersionText(desc.spirv_version));
  }
  return std::vector<uint32_t>(words.begin(), words.end());
}

// `desc` has its path, its source and its language.
absl::StatusOr<std::vector<uint32_t>> ToSpirv(const DavitProgramDesc& desc) {
  if (desc.language == DAVIT_LANGUAGE_SPIRV) return TakeBinary(desc);
  SourceFile file = {.path = desc.path};
  DAVIT_RETURN_IF_ERROR(CheckProgramSize(desc.source.size, desc.path));
  DAVIT_ASSIGN_OR_RETURN(
      file.text,
      DecodeText({static_cast<const char*>(desc.source.data), desc.source.size}, desc.path));
  if (absl::StripAsciiWhitespace(file.text).empty())
    return Invalid("%s: is empty, so it holds no kernel", desc.path);
  DAVIT_ASSIGN_OR_RETURN(const Source source, SourceFor(desc, std::move(file)));
  return LoadOrTranslate(desc.language, source, [&](IncludedFiles& files) {
    return desc.language == DAVIT_LANGUAGE_SPIRV_ASSEMBLY
               ? Assemble(source.file, source.spirv_version)
               : CompileSource(source, files);
  });
}

}  // namespace

Program::Program(std::string file_name, std::vector<uint32_t> words,
                 std::shared_ptr<const compiler::Summary> summary)
    : DavitProgram{},
      name_(std::move(file_name)),
      words_(std::move(words)),
      summary_(std::move(summary)) {
  for (const std::string& entry_point : summary_->entry_points)
    entry_points_.push_back(entry_point.c_str());
  for (const compiler::Summary::Constant& constant : summary_->constants) {
    constants_.push_back({.size = sizeof(DavitConstant),
                          .id = constant.id,
                          .name = constant.name.c_str(),
                          .default_bits = constant.default_bits,
                          .scalar_type = constant.scalar_type});
  }
  size = sizeof(DavitProgram);
  format = DAVIT_FORMAT_SPIRV;
  code = {words_.data(), words_.size() * sizeof(uint32_t)};
  name = name_.c_str();
  entry_points = entry_points_.data();
  entry_point_count = static_cast<uint32_t>(entry_points_.size());
  constants = constants_.data();
  constant_count = static_cast<uint32_t>(constants_.size());
  constant_stride = sizeof(DavitConstant);
}

absl::StatusOr<std::unique_ptr<Program>> CreateProgram(const DavitProgramDesc* given) {
  DavitProgramDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitProgramDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.source.data, desc.source.size, "DavitProgramDesc.source"));
  if (OrEmpty(desc.path).empty()) {
    if (desc.source.data == nullptr) return Invalid("a program needs a path or source");
    desc.path = "kernel";
  }
  std::string contents;
  if (desc.source.data == nullptr) {
    DAVIT_ASSIGN_OR_RETURN(contents, ReadProgramFile(desc.path));
    desc.source = {contents.data(), contents.size()};
  }
  const absl::StatusOr<uint32_t> language = LanguageOf(desc);
  DAVIT_RETURN_IF_ERROR(At(desc.path, language.status()));
  desc.language = *language;
  DAVIT_RETURN_IF_ERROR(At(desc.path, CheckProgramOptions(desc)));
  DAVIT_ASSIGN_OR_RETURN(std::vector<uint32_t> words, ToSpirv(desc));
  DAVIT_ASSIGN_OR_RETURN(const ValidatedSpirv valid, ValidateOnce(words, desc.path));
  const std::vector<std::string>& entry_points = valid.summary->entry_points;
  if (!OrEmpty(desc.entry_point).empty() &&
      std::ranges::count(entry_points, desc.entry_point) == 0) {
    return Invalid("%s: has no entry point \"%s\"; it has %s", desc.path, desc.entry_point,
                   absl::StrJoin(entry_points, ", "));
  }
  return std::make_unique<Program>(desc.path, std::move(words), valid.summary);
}

}  // namespace davit::driver
