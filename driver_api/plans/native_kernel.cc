#include "driver_api/plans/native_kernel.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "native/ptx/fold.h"
#include "native/ptx/module.h"

namespace davit::driver {
namespace {

DavitBytes BytesOfCode(const std::string& code) { return {code.data(), code.size()}; }

absl::Status CheckLink(const DavitModule& link) {
  DAVIT_RETURN_IF_ERROR(CheckReserved(link.reserved, "DavitModule"));
  DAVIT_RETURN_IF_ERROR(CheckArray(link.code.data, link.code.size, "DavitModule.code"));
  if (IsNativeFormat(link.format)) return absl::OkStatus();
  return Invalid(
      "%s is no native code, so it cannot be linked; give CUDA C++, PTX, a cubin or a fatbin",
      link.name);
}

bool HasVariables(const native::Module& module) {
  return std::ranges::any_of(module.variables, [](const native::Variable& variable) {
    return variable.space == native::Space::kGlobal || variable.space == native::Space::kConst;
  });
}

}  // namespace

std::string NameParameter(uint32_t position, absl::string_view name) {
  return absl::StrCat("parameter ", position, name.empty() ? "" : absl::StrCat(" \"", name, "\""));
}

absl::StatusOr<std::shared_ptr<const NativeKernel>> NativeKernel::Load(
    DavitKernel& raw, const Destination& destination) {
  auto kernel = std::make_shared<NativeKernel>();
  DAVIT_RETURN_IF_ERROR(kernel->LoadModules(raw, destination));
  const absl::StatusOr<const native::Entry*> entry =
      FindEntry(*kernel->modules_.front(), OrEmpty(raw.entry_point));
  if (!entry.ok()) return At(raw.name, entry.status());
  kernel->entry_ = *entry;
  DAVIT_RETURN_IF_ERROR(At(raw.name, kernel->CheckArgumentBytes()));
  raw.entry_point = kernel->entry_->symbol.c_str();
  raw.format = kernel->given_to_plugin_.front().format;
  raw.code = kernel->given_to_plugin_.front().code;
  raw.links = raw.link_count == 0 ? nullptr : &kernel->given_to_plugin_[1];
  if (raw.specialization_count != 0) DAVIT_RETURN_IF_ERROR(kernel->Fold(raw, destination));
  return kernel;
}

absl::Status NativeKernel::LoadModules(const DavitKernel& raw, const Destination& destination) {
  DAVIT_RETURN_IF_ERROR(CheckArray(raw.links, raw.link_count, "DavitKernel.links"));
  given_to_plugin_.push_back({.format = raw.format, .code = raw.code, .name = raw.name});
  for (DavitModule link : absl::MakeSpan(raw.links, raw.link_count)) {
    if (OrEmpty(link.name).empty()) link.name = "a link";
    DAVIT_RETURN_IF_ERROR(At(raw.name, CheckLink(link)));
    given_to_plugin_.push_back(link);
  }
  const bool has_source =
      std::ranges::count(given_to_plugin_, uint32_t{DAVIT_FORMAT_CUDA}, &DavitModule::format) != 0;
  could_be_cubin_ = has_source && raw.specialization_count == 0;
  for (DavitModule& module : given_to_plugin_) {
    const bool is_source = module.format == DAVIT_FORMAT_CUDA;
    // With no source at all, it is for LoadNative to refuse fast maths.
    NativeTarget target = {.architecture = destination.architecture,
                           .linked = raw.link_count != 0,
                           .fast_math = destination.fast_math && (is_source || !has_source),
                           .wants_cubin = destination.wants_cubin && is_source};
    DAVIT_ASSIGN_OR_RETURN(std::shared_ptr<const NativeCode> code,
                           LoadNative(module.format, module.code, module.name, target));
    modules_.push_back(code);
    if (destination.checked && is_source) {
      target.checked = true;
      DAVIT_ASSIGN_OR_RETURN(code, LoadNative(module.format, module.code, module.name, target));
    }
    const bool unpacks = !destination.takes_binaries && code->ptx != nullptr;
    module.format = unpacks ? uint32_t{DAVIT_FORMAT_PTX} : code->format;
    module.code = BytesOfCode(unpacks ? *code->ptx->text : code->code);
    modules_to_run_.push_back(std::move(code));
  }
  return absl::OkStatus();
}

absl::Status NativeKernel::CheckArgumentBytes() const {
  constexpr uint64_t kLimitBeforePtx81 = 4096;
  const NativeCode& code = *modules_.front();
  const bool is_old = code.format == DAVIT_FORMAT_PTX && code.ptx->version < 81;
  const uint64_t limit = is_old ? kLimitBeforePtx81 : native::kMaxArgumentBytes;
  for (uint32_t position = 0; position < entry_->parameters.size(); ++position) {
    const native::Parameter& parameter = entry_->parameters[position];
    const uint64_t end = uint64_t{parameter.offset} + parameter.bytes;
    if (end <= limit) continue;
    return PastLimit(
        "%s ends at byte %d, past the %d bytes that parameters may take%s; put it in a buffer",
        NameParameter(position, parameter.name), end, limit, is_old ? " before PTX 8.1" : "");
  }
  return absl::OkStatus();
}

absl::Status NativeKernel::CheckConstant(const DavitSpecialization& constant) const {
  if (constant.id >= entry_->parameters.size()) {
    return Invalid("there is no parameter %d to make constant; %s has %s, numbered from 0",
                   constant.id, entry_->name, Counted(entry_->parameters.size(), "parameter"));
  }
  const native::Parameter& parameter = entry_->parameters[constant.id];
  const std::string name = NameParameter(constant.id, parameter.name);
  if (!has_ptx()) {
    return Invalid(
        "%s cannot be made constant, because a cubin cannot be specialised; give the kernel's PTX "
        "or its source, or pass the value at launch",
        name);
  }
  if (parameter.bytes > sizeof(constant.bits)) {
    return Invalid("%s has %d bytes, but a constant has 8 at most; pass it at launch", name,
                   parameter.bytes);
  }
  if (parameter.bytes < sizeof(constant.bits) && constant.bits >> 8 * parameter.bytes != 0) {
    return Invalid("%s has %d bits, too few for 0x%x; zero-extend its value", name,
                   8 * parameter.bytes, constant.bits);
  }
  return absl::OkStatus();
}

absl::Status NativeKernel::Fold(DavitKernel& raw, const Destination& destination) {
  const auto constants = absl::MakeSpan(raw.specializations, raw.specialization_count);
  for (const DavitSpecialization& constant : constants) {
    DAVIT_RETURN_IF_ERROR(At(raw.name, CheckConstant(constant)));
  }
  const native::Module& module = *modules_to_run_.front()->ptx;
  const native::Function* function = module.FindFunction(entry_->symbol);
  if (function == nullptr) {
    return Invalid("%s: %s is not in the fatbin's PTX, so it cannot be specialised", raw.name,
                   entry_->name);
  }
  const bool shares = destination.has_siblings && (raw.link_count != 0 || HasVariables(module));
  DAVIT_ASSIGN_OR_RETURN(folded_, native::FoldConstants(module, *function, constants,
                                                        shares ? native::FoldInto::kEveryKernel
                                                               : native::FoldInto::kTheKernel,
                                                        raw.name));
  raw.format = DAVIT_FORMAT_PTX;
  raw.code = BytesOfCode(folded_);
  return absl::OkStatus();
}

std::vector<native::Global> NativeKernel::Globals() const {
  std::vector<native::Global> globals;
  for (const std::shared_ptr<const NativeCode>& module : modules_) {
    globals.insert(globals.end(), module->contents.globals.begin(), module->contents.globals.end());
  }
  return globals;
}

void NativeKernel::QuotePtx(QuotedFiles& files) const {
  for (size_t index = 0; index < modules_to_run_.size(); ++index) {
    const NativeCode& code = *modules_to_run_[index];
    if (code.ptx != nullptr) files.AddPtx(*code.ptx, given_to_plugin_[index].name);
  }
}

Fingerprint NativeKernel::ProgramFingerprint() const {
  Fingerprinter key;
  for (const std::shared_ptr<const NativeCode>& module : modules_) {
    key.Add(module->fingerprint.high).Add(module->fingerprint.low);
  }
  return key.Finish();
}

}  // namespace davit::driver
