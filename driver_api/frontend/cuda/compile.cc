#include "driver_api/frontend/cuda/compile.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/fingerprint.h"
#include "base/status.h"
#include "driver_api/frontend/cuda/declarations.h"
#include "driver_api/frontend/cuda/finish.h"
#include "driver_api/frontend/cuda/fuse.h"
#include "driver_api/frontend/cuda/headers.h"
#include "driver_api/frontend/cuda/log.h"
#include "driver_api/frontend/cuda/options.h"
#include "driver_api/frontend/cuda/probes.h"
#include "driver_api/frontend/cuda/unfold.h"
#include "driver_api/frontend/stored.h"
#include "native/ptx/subscripts.h"

namespace davit::driver {
namespace {

// Drops those that the log blames; or all, if it does not say which. False if it blames none.
bool DropFailedProbes(absl::string_view log, std::vector<std::string>& probed) {
  if (probed.empty() || !(absl::StrContains(log, kProbeMark) || BlamesExpression(log)))
    return false;
  const auto is_blamed = [&](const std::string& kernel) {
    return absl::StrContains(log, ProbeFor(kernel));
  };
  if (std::erase_if(probed, is_blamed) == 0) probed.clear();
  return true;
}

// NVRTC looks on disk beside each file, and the toolkit's headers need it to. The user's files are
// therefore given names in a folder that cannot exist, and #line gives them back their own.
std::vector<SourceFile> FilesForNvrtc(const Nvrtc& nvrtc, const std::vector<SourceFile>& of_user) {
  std::vector<SourceFile> files;
  for (const SourceFile& file : of_user) {
    const bool is_header = !files.empty();
    // The name also goes into the symbols of what is private to a file, which a link must keep
    // apart.
    const std::string hidden =
        absl::StrCat("/dev/null/davit", files.size(), "_",
                     absl::Hex(FingerprintOf(file.text.data(), file.text.size()).low), ".cu");
    files.push_back({hidden, absl::StrCat("#line 1 \"", file.path, "\"\n", file.text)});
    if (is_header) files.push_back({file.path, absl::StrCat("#include \"", hidden, "\"\n")});
  }
  for (SourceFile& header : StandInHeaders(nvrtc.include_folders())) {
    if (std::ranges::count(files, header.path, &SourceFile::path) == 0)
      files.push_back(std::move(header));
  }
  files.push_back(ProbeHeader());
  return files;
}

}  // namespace

CudaCompiler::CudaCompiler(const Nvrtc& nvrtc, const CudaPackage& package, const CudaBuild& build)
    : nvrtc_(nvrtc),
      package_(package),
      build_(build),
      files_(FilesForNvrtc(nvrtc, package.files)) {}

bool CudaCompiler::IsForDebugging() const {
  return build_.checked || HasOption(package_, "device-debug", "G");
}

std::vector<std::string> CudaCompiler::Options() const {
  std::vector<std::string> options = {absl::StrCat("--gpu-architecture=", build_.architecture)};
  const auto add = [&](absl::string_view long_name, absl::string_view short_name) {
    if (!HasOption(package_, long_name, short_name))
      options.push_back(absl::StrCat("--", long_name));
  };
  add("device-int128", "device-int128");
  // Any optimisation, however slight, deletes the uses of uninitialised variables.
  if (build_.checked) add("device-debug", "G");
  if (build_.checked) options.emplace_back(native::kWarnOfSubscripts);
  if (!IsForDebugging()) add("generate-line-info", "lineinfo");
  if (build_.fast_math) add("use_fast_math", "use_fast_math");
  if (build_.relocatable) add("device-c", "dc");
  if (defaults_to_device_) add("device-as-default-execution-space", "default-device");
  if (has_implicit_headers_) options.push_back(absl::StrCat("--pre-include=", kImplicitHeader));
  options.push_back(absl::StrCat("--pre-include=", ProbeHeader().path));
  for (const std::string& option : package_.options) {
    if (!build_.checked || !ConflictsWithChecking(option)) options.push_back(option);
  }
  return options;
}

NvrtcJob CudaCompiler::JobFor(const std::vector<std::string>& probed) const {
  NvrtcJob job = {.options = Options(), .expressions = package_.instances};
  for (const SourceFile& file : files_) job.files.push_back(&file);
  for (const std::string& kernel : probed) {
    if (std::ranges::count(package_.instances, kernel) == 0) job.expressions.push_back(kernel);
    job.expressions.push_back(ProbeFor(kernel));
  }
  return job;
}

// False if nothing more could help.
bool CudaCompiler::Relax(absl::string_view log) {
  const bool to_device = !defaults_to_device_ && BlamesHostCode(log);
  const bool to_headers = !has_implicit_headers_ && BlamesUnknownName(log);
  defaults_to_device_ |= to_device;
  has_implicit_headers_ |= to_headers;
  if (to_device || to_headers) return true;
  if (FindMissingInclude(log) || std::exchange(skips_host_functions_, true)) return false;
  const std::optional<std::vector<SourceFile>> files = WithoutHostFunctions(package_.files);
  if (files) files_ = FilesForNvrtc(nvrtc_, *files);
  return files.has_value();
}

// If the changed source does not compile, `result` stays.
void CudaCompiler::UnfoldFaults(const std::vector<std::string>& probed, NvrtcResult& result) {
  std::optional<std::vector<SourceFile>> files =
      skips_host_functions_ ? WithoutHostFunctions(package_.files) : package_.files;
  if (files) files = WithFaultsUnfolded(*std::move(files), result.log);
  if (!files) return;
  std::vector<SourceFile> unchanged = std::exchange(files_, FilesForNvrtc(nvrtc_, *files));
  // The first name goes into symbols, which must stay those of the plan.
  files_[0].path = unchanged[0].path;
  ++FrontEndCounts().source_compiles;
  absl::StatusOr<NvrtcResult> again = nvrtc_.Run(JobFor(probed));
  files_ = std::move(unchanged);
  if (again.ok() && again->compiled) result.ptx = std::move(again->ptx);
}

CudaOutput CudaCompiler::OutputFrom(NvrtcResult result) const {
  CudaOutput output = {FinishPtx(result.ptx, package_, IsForDebugging()), std::move(result.cubin),
                       std::move(result.log)};
  if (build_.checked) {
    // A host that asks for -G has nothing fused on any device.
    if (!HasOption(package_, "device-debug", "G"))
      output.ptx = FuseMultiplyAdds(std::move(output.ptx));
    output.ptx += native::CommentOnSubscripts(output.warnings);
  }
  for (const auto& [expression, symbol] : result.symbols) {
    if (absl::StrContains(expression, kProbeMark)) continue;
    const auto probe = result.symbols.find(ProbeFor(expression));
    output.kernels.push_back(
        {expression, symbol, probe == result.symbols.end() ? "" : probe->second});
  }
  return output;
}

absl::StatusOr<CudaOutput> CudaCompiler::Compile(std::vector<std::string> kernels) {
  kernels.insert(kernels.end(), package_.instances.begin(), package_.instances.end());
  std::ranges::sort(kernels);
  kernels.erase(std::unique(kernels.begin(), kernels.end()), kernels.end());
  std::string clearest_log;
  while (true) {
    ++FrontEndCounts().source_compiles;
    absl::StatusOr<NvrtcResult> result = nvrtc_.Run(JobFor(kernels));
    DAVIT_RETURN_IF_ERROR(At(package_.files[0].path, result.status()));
    absl::StrReplaceAll({{files_[0].path, package_.files[0].path}}, &result->log);
    if (result->compiled) {
      if (build_.checked) UnfoldFaults(kernels, *result);
      return OutputFrom(*std::move(result));
    }
    if (DropFailedProbes(result->log, kernels)) continue;
    if (IsClearer(result->log, clearest_log)) clearest_log = result->log;
    if (!Relax(result->log)) return ErrorFromLog(clearest_log, package_);
  }
}

}  // namespace davit::driver
