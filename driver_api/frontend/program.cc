#include "driver_api/frontend/program.h"

#include <algorithm>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "compiler/program_limits.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/assembly.h"
#include "driver_api/frontend/cuda/load.h"
#include "driver_api/frontend/cuda/package.h"
#include "driver_api/frontend/glslang.h"
#include "driver_api/frontend/language.h"
#include "driver_api/frontend/source.h"
#include "driver_api/frontend/source_file.h"
#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/translation_cache.h"
#include "driver_api/frontend/validated.h"
#include "native/contents.h"
#include "native/ptx/reader.h"

namespace davit::driver {
namespace {

absl::StatusOr<std::string> DirectiveFor(absl::string_view define) {
  DAVIT_RETURN_IF_ERROR(CheckDefine(define));
  const size_t equals = std::min(define.find('='), define.size());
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
  source.include_folders.assign(desc.include_folders,
                                desc.include_folders + desc.include_folder_count);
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

absl::string_view BytesOf(const DavitProgramDesc& desc) {
  return {static_cast<const char*>(desc.source.data), desc.source.size};
}

absl::StatusOr<SourceFile> TextOf(const DavitProgramDesc& desc) {
  SourceFile file = {.path = desc.path};
  DAVIT_RETURN_IF_ERROR(CheckProgramSize(desc.source.size, desc.path));
  DAVIT_ASSIGN_OR_RETURN(file.text, DecodeText(BytesOf(desc), desc.path));
  if (absl::StripAsciiWhitespace(file.text).empty())
    return Invalid("%s: is empty, so it holds no kernel", desc.path);
  return file;
}

// `desc` has its path, its source and its language.
absl::StatusOr<std::vector<uint32_t>> ToSpirv(const DavitProgramDesc& desc) {
  if (desc.language == DAVIT_LANGUAGE_SPIRV) return TakeBinary(desc);
  DAVIT_ASSIGN_OR_RETURN(SourceFile file, TextOf(desc));
  DAVIT_ASSIGN_OR_RETURN(const Source source, SourceFor(desc, std::move(file)));
  return LoadOrTranslate(desc.language, source, [&](IncludedFiles& files) {
    return desc.language == DAVIT_LANGUAGE_SPIRV_ASSEMBLY
               ? Assemble(source.file, source.spirv_version)
               : CompileSource(source, files);
  });
}

absl::StatusOr<std::unique_ptr<Program>> CreateSpirvProgram(const DavitProgramDesc& desc) {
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

absl::StatusOr<std::unique_ptr<Program>> CreateNativeProgram(const DavitProgramDesc& desc,
                                                             uint32_t format) {
  std::string package;
  DavitBytes code = desc.source;
  if (format == DAVIT_FORMAT_CUDA && IsPackage(BytesOf(desc))) {
    if (desc.define_count != 0 || desc.include_folder_count != 0 || desc.option_count != 0 ||
        desc.instance_count != 0 || !OrEmpty(desc.architecture).empty()) {
      return Invalid("%s: is a program's code, which has its own options; give none", desc.path);
    }
    package = std::string(BytesOf(desc));
  } else if (format == DAVIT_FORMAT_CUDA) {
    DAVIT_ASSIGN_OR_RETURN(const SourceFile file, TextOf(desc));
    DAVIT_ASSIGN_OR_RETURN(package, PackageCuda(desc, file));
    code = {package.data(), package.size()};
  }
  DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<const NativeCode> native,
                         LoadNative(format, code, desc.path, {}));
  if (!OrEmpty(desc.entry_point).empty())
    DAVIT_RETURN_IF_ERROR(At(desc.path, FindEntry(*native, desc.entry_point).status()));
  return std::make_unique<Program>(desc.path, std::move(package), std::move(native));
}

uint64_t SizeLimitOf(const absl::StatusOr<LanguageFacts>& language) {
  const bool is_compiled =
      language.ok() && language->format != DAVIT_FORMAT_SPIRV && !language->has_preprocessor;
  return is_compiled ? native::kMaxPtxBytes : compiler::kMaxProgramBytes;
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
  format = DAVIT_FORMAT_SPIRV;
  code = {words_.data(), words_.size() * sizeof(uint32_t)};
  warnings = "";
  Publish();
}

Program::Program(std::string file_name, std::string package,
                 std::shared_ptr<const NativeCode> native)
    : DavitProgram{},
      name_(std::move(file_name)),
      package_(std::move(package)),
      native_(std::move(native)) {
  for (const native::Entry& entry : native_->contents.entries)
    entry_points_.push_back(entry.name.c_str());
  for (const native::Global& global : native_->contents.globals) {
    variables_.push_back({.size = sizeof(DavitVariable),
                          .is_constant = global.is_constant,
                          .name = global.name.c_str(),
                          .bytes = global.bytes});
  }
  const std::string& bytes = package_.empty() ? native_->code : package_;
  format = package_.empty() ? native_->format : uint32_t{DAVIT_FORMAT_CUDA};
  code = {bytes.data(), bytes.size()};
  warnings = native_->warnings.c_str();
  Publish();
}

void Program::Publish() {
  size = sizeof(DavitProgram);
  name = name_.c_str();
  entry_points = entry_points_.data();
  entry_point_count = static_cast<uint32_t>(entry_points_.size());
  constants = constants_.data();
  constant_count = static_cast<uint32_t>(constants_.size());
  constant_stride = sizeof(DavitConstant);
  variables = variables_.data();
  variable_count = static_cast<uint32_t>(variables_.size());
  variable_stride = sizeof(DavitVariable);
}

absl::StatusOr<std::unique_ptr<Program>> CreateProgram(const DavitProgramDesc* given) {
  DavitProgramDesc desc;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitProgramDesc", desc));
  DAVIT_RETURN_IF_ERROR(CheckArray(desc.source.data, desc.source.size, "DavitProgramDesc.source"));
  if (OrEmpty(desc.path).empty()) {
    if (desc.source.data == nullptr) return Invalid("a program needs a path or source");
    desc.path = "kernel";
  }
  const absl::StatusOr<LanguageFacts> language = LanguageOf(desc);
  std::string contents;
  if (desc.source.data == nullptr) {
    DAVIT_ASSIGN_OR_RETURN(contents, ReadProgramFile(desc.path, SizeLimitOf(language)));
    desc.source = {contents.data(), contents.size()};
  }
  DAVIT_RETURN_IF_ERROR(At(desc.path, language.status()));
  desc.language = language->language;
  DAVIT_RETURN_IF_ERROR(At(desc.path, CheckProgramOptions(desc, *language)));
  absl::StatusOr<std::unique_ptr<Program>> program =
      language->format == DAVIT_FORMAT_SPIRV ? CreateSpirvProgram(desc)
                                             : CreateNativeProgram(desc, language->format);
  if (!program.ok() && !absl::IsResourceExhausted(program.status()))
    DAVIT_RETURN_IF_ERROR(At(desc.path, CheckContent(BytesOf(desc), *language)));
  return program;
}

}  // namespace davit::driver
