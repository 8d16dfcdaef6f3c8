#include "driver_api/frontend/cuda/load.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/encoding.h"
#include "base/fingerprint.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/cuda/compile.h"
#include "driver_api/frontend/cuda/declarations.h"
#include "driver_api/frontend/cuda/includes.h"
#include "driver_api/frontend/cuda/log.h"
#include "driver_api/frontend/cuda/nvrtc.h"
#include "driver_api/frontend/cuda/options.h"
#include "driver_api/frontend/cuda/package.h"
#include "driver_api/frontend/cuda/reflection.h"
#include "driver_api/frontend/native_cache.h"
#include "driver_api/frontend/stored.h"
#include "native/binary/target.h"

namespace davit {

DAVIT_ENCODE_FIELDS(driver::CudaBuild, architecture, relocatable, fast_math, checked);
DAVIT_ENCODE_FIELDS(driver::CudaKernelSymbols, expression, symbol, probe);
DAVIT_ENCODE_FIELDS(driver::CudaOutput, ptx, cubin, warnings, kernels);
DAVIT_ENCODE_FIELDS(driver::MissingInclude, name, includer);

}  // namespace davit

namespace davit::driver {
namespace {

// A program's own architecture is taken as it is. A GPU that NVRTC does not know takes the newest
// before it.
absl::StatusOr<CudaArchitecture> ChooseArchitecture(const Nvrtc& nvrtc, const CudaPackage& package,
                                                    const CudaArchitecture& device) {
  const bool is_fixed = !package.architecture.empty();
  DAVIT_ASSIGN_OR_RETURN(CudaArchitecture wanted,
                         is_fixed ? ParseCudaArchitecture(package.architecture) : device);
  uint32_t nearest = 0;
  for (const uint32_t known : nvrtc.architectures()) {
    if (known <= wanted.number) nearest = std::max(nearest, known);
  }
  if (nearest != 0 && nearest == wanted.number) return wanted;
  if (nearest != 0 && !is_fixed) return CudaArchitecture{.number = nearest};
  return Invalid(
      "NVRTC %s cannot compile for sm_%d, only for sm_%s. Name one of those, or set "
      "DAVIT_CUDA_TOOLKIT to another toolkit.",
      nvrtc.VersionText(), wanted.number, absl::StrJoin(nvrtc.architectures(), ", sm_"));
}

absl::StatusOr<CudaBuild> ChooseBuild(const Nvrtc& nvrtc, const CudaPackage& package,
                                      const NativeTarget& target) {
  absl::string_view name = target.architecture.empty() ? package.architecture : target.architecture;
  if (name.empty()) name = kDefaultCudaArchitecture;
  DAVIT_ASSIGN_OR_RETURN(const CudaArchitecture device, ParseCudaArchitecture(name));
  DAVIT_ASSIGN_OR_RETURN(const CudaArchitecture chosen, ChooseArchitecture(nvrtc, package, device));
  const bool is_cubin =
      target.wants_cubin &&
      native::CubinRunsOn(chosen.number, native::TargetScope::kPlain, device.number);
  return CudaBuild{absl::StrCat(is_cubin ? "sm_" : "compute_", chosen.number, chosen.suffix),
                   package.relocatable || target.linked, target.fast_math, target.checked};
}

absl::StatusOr<NativeCode> CompileOrRecall(const Nvrtc& nvrtc, const CudaPackage& package,
                                           const CudaBuild& build, const Fingerprint& key) {
  const std::vector<SourceFunction> functions = FindSourceFunctions(package.files);
  DAVIT_ASSIGN_OR_RETURN(const StoredResult stored, StoredResult::For("cuda", key));
  CudaOutput output;
  if (stored.Load([&](absl::string_view bytes) { return Decode(bytes, output); }))
    return ReflectCuda(output, package, functions);

  CudaCompiler compiler(nvrtc, package, build);
  std::vector<std::string> kernels = LikelyKernels(functions);
  DAVIT_ASSIGN_OR_RETURN(output, compiler.Compile(kernels));
  absl::StatusOr<NativeCode> code = ReflectCuda(output, package, functions);
  DAVIT_RETURN_IF_ERROR(code.status());
  // A macro or an explicit instantiation has made kernels that no reading of the source foresaw.
  if (std::optional<std::vector<std::string>> all = KernelsToProbeAgain(*code, output)) {
    if (absl::StatusOr<CudaOutput> probed = compiler.Compile(*std::move(all)); probed.ok()) {
      output = *std::move(probed);
      code = ReflectCuda(output, package, functions);
    }
  }
  if (code.ok()) stored.Save(Encode(output));
  return code;
}

std::vector<MissingInclude> IncludesAskedFor(
    const absl::StatusOr<std::shared_ptr<const NativeCode>>& code) {
  const absl::string_view log =
      code.ok() ? absl::string_view((*code)->warnings) : code.status().message();
  std::vector<MissingInclude> includes;
  for (std::string& name : AnnouncedIncludes(log)) includes.push_back({std::move(name), ""});
  if (std::optional<MissingInclude> missing = FindMissingInclude(log))
    includes.push_back(*std::move(missing));
  return includes;
}

// Compiles until NVRTC asks for no further file of the user's. What it asked for is stored, so that
// a warm start need not fail its way there again.
absl::StatusOr<std::string> PackageWithComputedIncludes(IncludeCollector& collector,
                                                        absl::string_view name) {
  DAVIT_ASSIGN_OR_RETURN(
      const StoredResult stored,
      StoredResult::For("cuda includes", Fingerprinter().Add(Pack(collector.package())).Finish()));
  std::vector<MissingInclude> asked;
  bool is_stored = stored.Load([&](absl::string_view bytes) { return Decode(bytes, asked); });
  if (!is_stored) asked.clear();
  for (const MissingInclude& include : asked) collector.AddComputed(include.name, include.includer);
  while (true) {
    const auto code = LoadCuda(Pack(collector.AnnouncingPackage()), name, {});
    const size_t asked_before = asked.size();
    for (MissingInclude& include : IncludesAskedFor(code)) {
      if (collector.AddComputed(include.name, include.includer))
        asked.push_back(std::move(include));
    }
    if (asked.size() == asked_before) {
      if (code.ok() && !is_stored) stored.Save(Encode(asked));
      // An error is left to the package's own compile, whose lines are the user's.
      return Pack(collector.package());
    }
    is_stored = false;
  }
}

}  // namespace

absl::StatusOr<std::string> PackageCuda(const DavitProgramDesc& desc, const SourceFile& source) {
  absl::StatusOr<CudaRequest> request = ReadCudaRequest(desc);
  DAVIT_RETURN_IF_ERROR(At(source.path, request.status()));
  const absl::StatusOr<std::shared_ptr<const Nvrtc>> nvrtc = Nvrtc::Get();
  DAVIT_RETURN_IF_ERROR(At(source.path, nvrtc.status()));
  // Builds pass the toolkit's own folders out of habit, and its headers are not to be packed.
  std::erase_if(request->include_folders,
                [&](const std::string& folder) { return (*nvrtc)->Searches(folder); });
  IncludeCollector collector(*std::move(request), source);
  if (collector.has_computed_includes()) return PackageWithComputedIncludes(collector, source.path);
  return Pack(collector.package());
}

absl::StatusOr<std::shared_ptr<const NativeCode>> LoadCuda(absl::string_view code,
                                                           absl::string_view name,
                                                           const NativeTarget& target) {
  const absl::StatusOr<CudaPackage> package = Unpack(code);
  DAVIT_RETURN_IF_ERROR(At(name, package.status()));
  const absl::StatusOr<std::shared_ptr<const Nvrtc>> nvrtc = Nvrtc::Get();
  DAVIT_RETURN_IF_ERROR(At(name, nvrtc.status()));
  const absl::StatusOr<CudaBuild> build = ChooseBuild(**nvrtc, *package, target);
  DAVIT_RETURN_IF_ERROR(At(name, build.status()));
  const Fingerprint key =
      Fingerprinter()
          .Add(Encode(FingerprintOf(code.data(), code.size()), *build, (*nvrtc)->identity()))
          .Finish();
  return RememberNative(key, [&] { return CompileOrRecall(**nvrtc, *package, *build, key); });
}

}  // namespace davit::driver
