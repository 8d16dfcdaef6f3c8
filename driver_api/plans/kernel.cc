#include "driver_api/plans/kernel.h"

#include <algorithm>
#include <utility>

#include "absl/types/span.h"
#include "base/abi_bridge.h"
#include "base/fingerprint.h"
#include "base/once_cache.h"
#include "base/status.h"
#include "compiler/compile.h"
#include "driver_api/descriptor.h"
#include "driver_api/errors.h"
#include "driver_api/frontend/spirv_binary.h"
#include "driver_api/frontend/stored.h"
#include "driver_api/frontend/validated.h"
#include "driver_api/plans/plan.h"

namespace davit::driver {
namespace {

using InterfaceCache = OnceCache<const compiler::Interface>;

InterfaceCache& Interfaces() {
  // Never destroyed, so that a host may call in while the process exits.
  static auto* const cache = std::make_unique<InterfaceCache>(4096).release();
  return *cache;
}

// The name is part of the key because origins fall back on it.
Fingerprint InterfaceKey(const Fingerprint& code, const DavitKernel& kernel) {
  Fingerprinter key;
  key.Add(code.high).Add(code.low).Add(kernel.name).Add(OrEmpty(kernel.entry_point));
  for (const auto& value : absl::MakeSpan(kernel.specializations, kernel.specialization_count)) {
    key.Add(value.id).Add(value.bits);
  }
  return key.Finish();
}

absl::Status CheckSpecialization(const DavitSpecialization& value,
                                 const compiler::Summary& summary) {
  const auto constant =
      std::ranges::find(summary.constants, value.id, &compiler::Summary::Constant::id);
  if (constant == summary.constants.end()) {
    return Invalid("the program has no specialisation constant with id %d", value.id);
  }
  const uint32_t width =
      constant->scalar_type == DAVIT_TYPE_BOOL ? 1 : 8 * BytesOfScalar(constant->scalar_type);
  if (width != 0 && width < 64 && value.bits >> width != 0) {
    return Invalid(
        "specialisation constant %d \"%s\" has %s, too few for 0x%x; zero-extend its value",
        value.id, constant->name, Counted(width, "bit"), value.bits);
  }
  return absl::OkStatus();
}

absl::Status CheckGivenSources(const DavitKernel& kernel) {
  DAVIT_RETURN_IF_ERROR(CheckArray(kernel.sources, kernel.source_count, "DavitKernel.sources"));
  for (const DavitSourceFile& file : absl::MakeSpan(kernel.sources, kernel.source_count)) {
    DAVIT_RETURN_IF_ERROR(CheckGiven(file.path, "DavitSourceFile.path"));
    DAVIT_RETURN_IF_ERROR(CheckArray(file.text.data, file.text.size, "DavitSourceFile.text"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> Kernel::Check(const DavitKernel* given,
                                                      const Destination& destination) {
  auto kernel = std::make_unique<Kernel>();
  DavitKernel& raw = kernel->raw_;
  DAVIT_RETURN_IF_ERROR(Read(given, "DavitKernel", raw));
  DAVIT_RETURN_IF_ERROR(CheckReserved(raw.reserved, "DavitKernel"));
  DAVIT_RETURN_IF_ERROR(CheckArray(raw.code.data, raw.code.size, "DavitKernel.code"));
  DAVIT_RETURN_IF_ERROR(kernel->SortSpecializations());
  DAVIT_RETURN_IF_ERROR(CheckArray(raw.arguments, raw.argument_count, "DavitKernel.arguments"));
  kernel->relayed_arguments_ = {raw.arguments, raw.argument_count};
  kernel->SetArguments({});
  DAVIT_RETURN_IF_ERROR(CheckGivenSources(raw));
  const DavitKernel as_given = raw;
  raw.sources = nullptr;
  raw.source_count = 0;
  if (IsNativeFormat(raw.format)) {
    if (OrEmpty(raw.name).empty()) raw.name = "kernel";
    DAVIT_ASSIGN_OR_RETURN(kernel->native_, NativeKernel::Load(raw, destination));
  } else if (raw.link_count != 0) {
    return At(OrEmpty(raw.name), Invalid("only a native kernel can have links"));
  } else if (!kernel->relayed_arguments_.empty()) {
    return At(OrEmpty(raw.name), Invalid("only a native kernel has `arguments`; leave them null"));
  } else if (raw.format == DAVIT_FORMAT_SPIRV) {
    DAVIT_RETURN_IF_ERROR(kernel->CheckSpirv());
  } else if (raw.format == DAVIT_FORMAT_BUILTIN) {
    DAVIT_RETURN_IF_ERROR(kernel->CheckBuiltin());
  } else {
    return Invalid("DavitKernel.format is %d, which is no DavitFormat", raw.format);
  }
  if (destination.checked) kernel->GatherSources(as_given);
  return kernel;
}

void Kernel::GatherSources(const DavitKernel& given) {
  // A host that runs others' programs relies on this: no file that a program names is read.
  if (given.sources != nullptr) {
    raw_.sources = given.sources;
    raw_.source_count = given.source_count;
    return;
  }
  const auto add_if_cuda = [&](uint32_t format, DavitBytes code) {
    if (format == DAVIT_FORMAT_CUDA)
      quoted_.AddCuda({static_cast<const char*>(code.data), code.size});
  };
  add_if_cuda(given.format, given.code);
  for (const DavitModule& link : absl::MakeSpan(given.links, given.link_count)) {
    add_if_cuda(link.format, link.code);
  }
  if (native_ != nullptr) native_->QuotePtx(quoted_);
  if (raw_.format == DAVIT_FORMAT_SPIRV) {
    quoted_.AddSpirv(
        {static_cast<const uint32_t*>(raw_.code.data), raw_.code.size / sizeof(uint32_t)}, name());
  }
  sources_ = quoted_.List();
  raw_.sources = sources_.data();
  raw_.source_count = sources_.size();
}

void Kernel::SetArguments(absl::Span<const DavitArgument> arguments) {
  raw_.arguments = arguments.data();
  raw_.argument_count = static_cast<uint32_t>(arguments.size());
}

absl::StatusOr<Kernel> Kernel::WithArrayLengths(const compiler::ArrayLengths& lengths) const {
  DAVIT_ASSIGN_OR_RETURN(compiler::Interface reflected, compiler::Reflect(raw_, lengths));
  Kernel sized;
  sized.raw_ = raw_;
  sized.interface_ = std::make_shared<const compiler::Interface>(std::move(reflected));
  return sized;
}

absl::Status Kernel::SortSpecializations() {
  DAVIT_RETURN_IF_ERROR(
      CheckArray(raw_.specializations, raw_.specialization_count, "DavitKernel.specializations"));
  specializations_.assign(raw_.specializations, raw_.specializations + raw_.specialization_count);
  raw_.specializations = specializations_.data();
  for (const DavitSpecialization& value : specializations_) {
    DAVIT_RETURN_IF_ERROR(CheckReserved(value.reserved, "DavitSpecialization"));
  }
  std::ranges::sort(specializations_, {}, &DavitSpecialization::id);
  const auto twice = std::ranges::adjacent_find(specializations_, {}, &DavitSpecialization::id);
  if (twice == specializations_.end()) return absl::OkStatus();
  return At(OrEmpty(raw_.name), Invalid("specialisation constant %d is given twice", twice->id));
}

absl::Status Kernel::CheckBuiltin() {
  if (OrEmpty(raw_.entry_point).empty())
    return Invalid("a built-in kernel is named by `entry_point`, which is empty");
  if (OrEmpty(raw_.name).empty()) raw_.name = raw_.entry_point;
  if (raw_.code.size != 0) return Invalid("%s: a built-in kernel takes no code", name());
  return absl::OkStatus();
}

absl::Status Kernel::CheckSpirv() {
  if (OrEmpty(raw_.name).empty()) raw_.name = "kernel";
  DAVIT_ASSIGN_OR_RETURN(const Words words, NativeWords(raw_.code, name(), converted_code_));
  raw_.code.data = words.data();
  DAVIT_ASSIGN_OR_RETURN(const ValidatedSpirv valid, ValidateOnce(words, name()));
  for (const DavitSpecialization& value : specializations_) {
    DAVIT_RETURN_IF_ERROR(At(name(), CheckSpecialization(value, *valid.summary)));
  }
  const Fingerprint key = InterfaceKey(valid.fingerprint, raw_);
  const auto reflect = [&] {
    ++FrontEndCounts().reflections;
    return compiler::Reflect(raw_);
  };
  const auto load = [&]() -> InterfaceCache::Result {
    DAVIT_ASSIGN_OR_RETURN(compiler::Interface reflected,
                           LoadOrCompute<compiler::Interface>("interface", key, reflect));
    return std::make_shared<const compiler::Interface>(std::move(reflected));
  };
  DAVIT_ASSIGN_OR_RETURN(interface_, Interfaces().GetOrCompute(key, load));
  raw_.entry_point = interface_->entry_point.c_str();
  return absl::OkStatus();
}

}  // namespace davit::driver
