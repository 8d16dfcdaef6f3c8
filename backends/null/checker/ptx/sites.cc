#include "backends/null/checker/ptx/sites.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "native/ptx/debug_info.h"
#include "native/ptx/place.h"

namespace davit::null::check {
namespace {

// The user's lines in one module.
class UsersLines {
 public:
  explicit UsersLines(const native::Module& module) : module_(module) {
    for (const auto& [number, path] : module.files) {
      if (!IsToolkitHeader(path)) files_.insert(number);
    }
  }

  // Null if the instruction is only the toolkit's.
  const native::Location* Innermost(const native::Instruction& instruction) {
    if (files_.contains(instruction.location.file)) return &instruction.location;
    for (uint32_t index = instruction.inlined_at; index != native::kNoIndex;) {
      const native::InlinedCall& call = module_.inlined_calls[index];
      if (files_.contains(call.location.file)) return &call.location;
      index = call.inlined_at;
    }
    return module_.files.contains(instruction.location.file) ? CallAround(instruction.line)
                                                             : nullptr;
  }

 private:
  const native::Location* CallAround(uint32_t line) {
    if (!calls_) {
      calls_.emplace();
      for (const native::DebugCall& call : native::ReadDebugCalls(*module_.text)) {
        if (files_.contains(call.location.file)) calls_->emplace(call.first_line, call);
      }
    }
    // Only calls that the compiler has mingled with it can start between a call and its code.
    constexpr uint32_t kMostSearched = 64;
    auto call = calls_->lower_bound(line);
    for (uint32_t searched = 0; call != calls_->begin() && searched < kMostSearched; ++searched) {
      if ((--call)->second.last_line > line) return &call->second.location;
    }
    return nullptr;
  }

  const native::Module& module_;
  absl::flat_hash_set<uint32_t> files_;
  // The user's, by first line. Most kernels need none.
  std::optional<std::multimap<uint32_t, native::DebugCall>> calls_;
};

std::string InOneLine(absl::string_view text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \t\r\n;"), absl::SkipEmpty()), " ");
}

}  // namespace

bool IsToolkitHeader(absl::string_view path) {
  constexpr absl::string_view kFolder = "include/";
  constexpr auto kStarts = std::to_array<absl::string_view>({"cccl/",
                                                             "cooperative_groups",
                                                             "crt/",
                                                             "cub/",
                                                             "cuComplex.h",
                                                             "cuda/",
                                                             "cuda_awbarrier",
                                                             "cuda_bf16",
                                                             "cuda_fp",
                                                             "cuda_pipeline",
                                                             "curand",
                                                             "device_atomic_functions",
                                                             "device_double_functions",
                                                             "device_functions",
                                                             "math_functions",
                                                             "mma.h",
                                                             "nv/",
                                                             "sm_",
                                                             "thrust/",
                                                             "vector_functions"});
  const size_t folder = path.rfind(kFolder);
  if (absl::EndsWith(path, "__nv_nvrtc_builtin_header.h")) return true;
  if (folder == absl::string_view::npos) return false;
  const absl::string_view name = path.substr(folder + kFolder.size());
  return std::ranges::any_of(
      kStarts, [name](absl::string_view start) { return absl::StartsWith(name, start); });
}

std::vector<native::Location> FindUsersLines(const native::Code& code) {
  std::vector<native::Location> lines(code.steps.size());
  absl::flat_hash_map<uint32_t, UsersLines> by_part;
  native::Location last;
  for (size_t step = 0; step < lines.size(); ++step) {
    const auto [instruction, part] = code.sources[step];
    if (instruction == nullptr) continue;
    const native::Module& module = *code.program->part(part).module;
    const native::Location* own =
        by_part.try_emplace(part, module).first->second.Innermost(*instruction);
    if (own == nullptr) continue;
    // The compiler gives line zero to what it has moved or merged.
    if (own->line != 0 || own->file != last.file) last = *own;
    lines[step] = last;
  }
  return lines;
}

SiteId PtxSites::ThroughCall(const native::ThreadStack& stack, uint32_t step) {
  auto call = std::find_if(stack.calls.rbegin(), stack.calls.rend(), [this](const auto& each) {
    return lines_[each.return_step - 1].line != 0;
  });
  // The driver's functions have no line even in the PTX.
  if (call == stack.calls.rend() && code_.sources[step].instruction == nullptr) {
    call = stack.calls.rbegin();
  }
  if (call == stack.calls.rend()) return step;
  const auto [found, is_new] = by_pair_.try_emplace(
      Pair(step, call->return_step - 1), static_cast<SiteId>(lines_.size() + pairs_.size()));
  if (is_new) pairs_.push_back(found->first);
  return found->second;
}

PtxSites::Pair PtxSites::StepAndCall(SiteId site) const {
  return site < lines_.size() ? Pair(site, site) : pairs_[site - lines_.size()];
}

SiteName PtxSites::NameOf(SiteId site) const {
  const auto [step, call] = StepAndCall(site);
  const auto [caller, part_index] = code_.sources[call];
  const native::Instruction* own = code_.sources[step].instruction;
  if (own == nullptr) own = caller;
  if (caller == nullptr) return {};
  const native::LinkedProgram::Part& part = code_.program->part(part_index);
  const native::Location& line = lines_[call];
  if (line.line == 0) return {native::NameOfPtx(part.name), caller->line, InOneLine(own->text)};
  return {part.module->files.at(line.file), line.line, InOneLine(own->text)};
}

}  // namespace davit::null::check
