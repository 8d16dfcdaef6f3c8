#include "driver_api/frontend/cuda/options.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/source.h"

namespace davit::driver {
namespace {

enum class OptionUse : uint8_t {
  // These take a value.
  kArchitecture,
  kFolder,
  kPreInclude,
  kRelocatable,
  kPassedWithValue,
  // These take none.
  kRelocatableFlag,
  kWholeProgramFlag,
  kRefused,
};

struct CudaOption {
  absl::string_view long_name;  // With no dashes.
  absl::string_view short_name;
  OptionUse use;
  absl::string_view objection = {};
};

constexpr absl::string_view kGivesNoPtx = "makes NVRTC give no PTX, which Davit needs";
constexpr absl::string_view kNeedsPch = "would have no effect, as Davit precompiles no headers";

// Any other goes to NVRTC as it is.
constexpr auto kCudaOptions = std::to_array<CudaOption>({
    {"gpu-architecture", "arch", OptionUse::kArchitecture},
    {"include-path", "I", OptionUse::kFolder},
    {"pre-include", "include", OptionUse::kPreInclude},
    {"relocatable-device-code", "rdc", OptionUse::kRelocatable},
    {"define-macro", "D", OptionUse::kPassedWithValue},
    {"undefine-macro", "U", OptionUse::kPassedWithValue},
    {"std", "std", OptionUse::kPassedWithValue},
    {"maxrregcount", "maxrregcount", OptionUse::kPassedWithValue},
    {"device-c", "dc", OptionUse::kRelocatableFlag},
    {"device-w", "dw", OptionUse::kWholeProgramFlag},
    {"dlink-time-opt", "dlto", OptionUse::kRefused, kGivesNoPtx},
    {"optix-ir", "optix-ir", OptionUse::kRefused, kGivesNoPtx},
    {"fdevice-syntax-only", "fdevice-syntax-only", OptionUse::kRefused, kGivesNoPtx},
    {"pch", "pch", OptionUse::kRefused, kNeedsPch},
    {"create-pch", "create-pch", OptionUse::kRefused, kNeedsPch},
    {"use-pch", "use-pch", OptionUse::kRefused, kNeedsPch},
    {"ptxas-options", "Xptxas", OptionUse::kRefused,
     "would have no effect, as the backend assembles the PTX (--maxrregcount works, and a report "
     "gives the figures of -v)"},
});

// "--name=value", "-name value" or "-Ivalue". Null for an option that is not in the table.
std::pair<const CudaOption*, absl::string_view> SplitOption(absl::string_view text) {
  if (!absl::ConsumePrefix(&text, "--") && !absl::ConsumePrefix(&text, "-")) return {};
  const size_t end = std::min(text.find_first_of("= "), text.size());
  for (const CudaOption& option : kCudaOptions) {
    if (text.substr(0, end) == option.long_name || text.substr(0, end) == option.short_name)
      return {&option, text.substr(std::min(end + 1, text.size()))};
    if (option.short_name.size() == 1 && absl::StartsWith(text, option.short_name))
      return {&option, text.substr(1)};
  }
  return {};
}

absl::Status SetArchitecture(absl::string_view name, CudaPackage& package) {
  DAVIT_ASSIGN_OR_RETURN(const CudaArchitecture parsed, ParseCudaArchitecture(name));
  std::string architecture = absl::StrCat("sm_", parsed.number, parsed.suffix);
  if (!package.architecture.empty() && package.architecture != architecture) {
    return Invalid("both %s and %s are given as its architecture; give one", package.architecture,
                   architecture);
  }
  package.architecture = std::move(architecture);
  return absl::OkStatus();
}

absl::Status ApplyOption(const CudaOption& option, absl::string_view value, CudaRequest& request) {
  switch (option.use) {
    case OptionUse::kArchitecture:
      return SetArchitecture(value, request.package);
    case OptionUse::kFolder:
      request.include_folders.emplace_back(value);
      break;
    case OptionUse::kPreInclude:
      request.pre_includes.emplace_back(value);
      break;
    case OptionUse::kRelocatable:
      if (value != "true" && value != "false")
        return Invalid("the option -rdc takes true or false, not \"%s\"", value);
      request.package.relocatable = value == "true";
      break;
    case OptionUse::kPassedWithValue:
      request.package.options.push_back(absl::StrCat("--", option.long_name, "=", value));
      break;
    case OptionUse::kRelocatableFlag:
    case OptionUse::kWholeProgramFlag:
      request.package.relocatable = option.use == OptionUse::kRelocatableFlag;
      break;
    case OptionUse::kRefused:
      return Invalid("the option --%s %s; leave it out", option.long_name, option.objection);
  }
  return absl::OkStatus();
}

absl::Status ReadOptions(absl::Span<const char* const> options, CudaRequest& request) {
  for (size_t index = 0; index < options.size(); ++index) {
    const absl::string_view text = absl::StripAsciiWhitespace(OrEmpty(options[index]));
    if (text.empty()) return Invalid("option %d is null or empty", index);
    auto [option, value] = SplitOption(text);
    if (option == nullptr) {
      request.package.options.emplace_back(text);
      continue;
    }
    if (option->use <= OptionUse::kPassedWithValue && value.empty()) {
      if (++index < options.size()) value = OrEmpty(options[index]);
      if (value.empty()) return Invalid("the option %s needs a value", text);
    }
    DAVIT_RETURN_IF_ERROR(ApplyOption(*option, absl::StripAsciiWhitespace(value), request));
  }
  return absl::OkStatus();
}

absl::Status AddInstance(absl::string_view name, CudaPackage& package) {
  name = absl::StripAsciiWhitespace(name);
  if (name.empty() || name.find_first_of("\r\n") != absl::string_view::npos)
    return Invalid("the instance \"%s\" is not a name on one line, such as scan<float, 256>", name);
  if (std::ranges::count(package.instances, name) == 0) package.instances.emplace_back(name);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<CudaArchitecture> ParseCudaArchitecture(absl::string_view name) {
  absl::string_view rest = name;
  const bool has_prefix =
      absl::ConsumePrefix(&rest, "sm_") || absl::ConsumePrefix(&rest, "compute_");
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  CudaArchitecture parsed = {.suffix = std::string(rest.substr(digits))};
  if (!has_prefix || !absl::SimpleAtoi(rest.substr(0, digits), &parsed.number) ||
      (!parsed.suffix.empty() && parsed.suffix != "a" && parsed.suffix != "f")) {
    return Invalid("\"%s\" is no architecture; name one such as sm_90 or sm_90a", name);
  }
  return parsed;
}

bool HasOption(const CudaPackage& package, absl::string_view long_name,
               absl::string_view short_name) {
  return std::ranges::any_of(package.options, [&](absl::string_view option) {
    option = absl::StripPrefix(absl::StripPrefix(option, "-"), "-");
    return option == long_name || option == short_name;
  });
}

bool ConflictsWithChecking(absl::string_view option) {
  constexpr auto kNames = std::to_array<absl::string_view>(
      {"dopt", "Ofast-compile", "Ofc", "generate-line-info", "lineinfo", "disable-warnings", "w",
       "warning-as-error", "Werror"});
  option = absl::StripPrefix(absl::StripPrefix(option, "-"), "-");
  return std::ranges::count(kNames, option.substr(0, option.find_first_of("= "))) != 0;
}

absl::StatusOr<CudaRequest> ReadCudaRequest(const DavitProgramDesc& desc) {
  CudaRequest request;
  for (const char* define : absl::MakeSpan(desc.defines, desc.define_count)) {
    DAVIT_RETURN_IF_ERROR(CheckDefine(OrEmpty(define)));
    request.package.options.push_back(absl::StrCat("--define-macro=", define));
  }
  request.include_folders.assign(desc.include_folders,
                                 desc.include_folders + desc.include_folder_count);
  if (!OrEmpty(desc.architecture).empty())
    DAVIT_RETURN_IF_ERROR(SetArchitecture(desc.architecture, request.package));
  DAVIT_RETURN_IF_ERROR(ReadOptions({desc.options, desc.option_count}, request));
  for (const char* instance : absl::MakeSpan(desc.instances, desc.instance_count))
    DAVIT_RETURN_IF_ERROR(AddInstance(OrEmpty(instance), request.package));
  if (absl::StrContains(OrEmpty(desc.entry_point), '<')) {
    // Overloads are told apart by their parameters, which name no instance.
    if (!absl::EndsWith(desc.entry_point, ")"))
      DAVIT_RETURN_IF_ERROR(AddInstance(desc.entry_point, request.package));
  }
  return request;
}

}  // namespace davit::driver
