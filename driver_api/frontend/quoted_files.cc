#include "driver_api/frontend/quoted_files.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "compiler/program_limits.h"
#include "driver_api/frontend/cuda/package.h"
#include "driver_api/frontend/scanner.h"
#include "driver_api/frontend/source.h"
#include "driver_api/frontend/source_file.h"
#include "native/ptx/place.h"
#include "spirv/unified1/spirv.hpp11"

namespace davit::driver {
namespace {

// Moves each line to the number that `#line` gives it. Hosts put a prelude and a `#line` before a
// kernel, as glslang does in SPIR-V 1.0, so the later of two lines with one number stays.
std::string Renumbered(std::string text, absl::string_view path) {
  constexpr int64_t kLastLine = 1 << 20;
  std::map<int64_t, SourcePlace> directives;  // By their own lines.
  SourcePlace place(path);
  Scanner scanner(text, Scanner::Dialect::kCpp);
  for (Tokens line; scanner.NextLine(line);) {
    if (!IsDirective(line, "line")) continue;
    place.Follow(line, scanner.line());
    directives.emplace(scanner.line(), place);
  }
  if (directives.empty()) return text;
  std::vector<absl::string_view> lines;
  int64_t position = 0;
  int64_t number = 0;
  bool is_here = true;
  for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
    if (const auto directive = directives.find(++position); directive != directives.end()) {
      number = directive->second.line();
      is_here = directive->second.path() == path;
    } else if (++number >= 1 && number <= kLastLine && is_here) {
      lines.resize(std::max(lines.size(), static_cast<size_t>(number)));
      lines[number - 1] = line;
    }
  }
  return absl::StrJoin(lines, "\n");
}

// The text that SPIR-V carries, by the id of each file's name. It is empty for a file that is only
// named.
class CarriedText {
 public:
  void Read(const Instruction& instruction) {
    switch (instruction.op) {
      case spv::Op::OpString:
        strings_[instruction.operand(0)] = instruction.text(1);
        return;
      case spv::Op::OpExtInstImport:
        if (instruction.text(1) == "NonSemantic.Shader.DebugInfo.100")
          debug_sets_.insert(instruction.operand(0));
        return;
      case spv::Op::OpSource:
        return Start(instruction.operand(2), instruction.text(3));
      case spv::Op::OpSourceContinued:
        return Continue(instruction.text(0));
      case spv::Op::OpLine:
        files_.try_emplace(instruction.operand(0));
        return;
      case spv::Op::OpExtInst:
        if (debug_sets_.contains(instruction.operand(2))) ReadDebugInformation(instruction);
        return;
      default:
        return;
    }
  }

  const std::map<uint32_t, std::string>& files() const { return files_; }
  absl::string_view String(uint32_t id) const {
    const auto found = strings_.find(id);
    return found == strings_.end() ? "" : found->second;
  }

 private:
  void ReadDebugInformation(const Instruction& instruction) {
    constexpr uint32_t kDebugSource = 35;
    constexpr uint32_t kDebugSourceContinued = 102;
    if (instruction.operand(3) == kDebugSource) {
      Start(instruction.operand(4), String(instruction.operand(5)));
    } else if (instruction.operand(3) == kDebugSourceContinued) {
      Continue(String(instruction.operand(4)));
    }
  }

  void Start(uint32_t file, absl::string_view text) {
    open_ = file != 0 && files_[file].empty() ? &files_[file] : nullptr;
    Continue(text);
  }

  // One string may be continued with again and again.
  void Continue(absl::string_view text) {
    bytes_ += text.size();
    if (open_ != nullptr && bytes_ <= 2 * compiler::kMaxProgramBytes) absl::StrAppend(open_, text);
  }

  std::map<uint32_t, absl::string_view> strings_;
  std::set<uint32_t> debug_sets_;
  std::map<uint32_t, std::string> files_;
  std::string* open_ = nullptr;
  uint64_t bytes_ = 0;
};

}  // namespace

void QuotedFiles::AddSpirv(Words words, absl::string_view name) {
  const absl::StatusOr<std::vector<Instruction>> instructions = SplitInstructions(words);
  if (!instructions.ok()) return;
  CarriedText carried;
  for (const Instruction& instruction : *instructions) carried.Read(instruction);
  for (const auto& [id, text] : carried.files()) {
    if (!text.empty()) AddText(carried.String(id).empty() ? name : carried.String(id), text);
  }
  for (const auto& [id, text] : carried.files()) AddFromDisk(carried.String(id), name);
}

void QuotedFiles::AddCuda(absl::string_view package) {
  const absl::StatusOr<CudaPackage> unpacked = Unpack(package);
  if (!unpacked.ok()) return;
  for (const SourceFile& file : unpacked->files) AddText(file.path, file.text);
}

void QuotedFiles::AddPtx(const native::Module& module, absl::string_view name) {
  for (const auto& [number, path] : module.files) AddFromDisk(path, name);
  text_by_path_.try_emplace(native::NameOfPtx(name), *module.text);
}

std::vector<DavitSourceFile> QuotedFiles::List() const {
  std::vector<DavitSourceFile> files;
  for (const auto& [path, text] : text_by_path_) {
    if (!text.empty()) files.push_back({.path = path.c_str(), .text = {text.data(), text.size()}});
  }
  return files;
}

void QuotedFiles::AddText(absl::string_view path, absl::string_view bytes) {
  const auto [file, is_new] = text_by_path_.try_emplace(std::string(path));
  if (!is_new) return;
  absl::StatusOr<std::string> text = DecodeText(bytes, path);
  if (text.ok()) file->second = Renumbered(*std::move(text), path);
}

// A relative path is tried from the working folder, and then from the program's.
void QuotedFiles::AddFromDisk(absl::string_view path, absl::string_view program) {
  constexpr uint64_t kMostInAFile = 4 << 20;
  constexpr uint64_t kMostInAll = 32 << 20;
  if (path.empty() || text_by_path_.contains(path)) return;
  const std::filesystem::path named = std::string(path);
  const std::filesystem::path folder = std::filesystem::path(std::string(program)).parent_path();
  for (const std::filesystem::path& place : {named, folder / named}) {
    // Only a regular file has a size. Those of /proc, which may never end, have zero.
    std::error_code failure;
    const uint64_t size = std::filesystem::file_size(place, failure);
    if (failure || size == 0 || size > kMostInAFile || bytes_read_ + size > kMostInAll) continue;
    bytes_read_ += size;
    const absl::StatusOr<std::string> bytes = ReadProgramFile(place.string(), kMostInAFile);
    if (bytes.ok()) return AddText(path, *bytes);
  }
}

}  // namespace davit::driver
