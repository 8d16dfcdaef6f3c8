#include "backends/cuda/function.h"

#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

absl::StatusOr<CUmodule> LoadModule(Context& context, const std::string& image) {
  constexpr size_t kLogBytes = 16 << 10;
  std::string log(kLogBytes, '\0');
  std::array options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver takes a number in the pointer's place.
  std::array<void*, 2> values = {log.data(), reinterpret_cast<void*>(kLogBytes)};
  CUmodule module = nullptr;
  absl::Status status =
      context.Check(context.driver().ModuleLoadDataEx(&module, image.c_str(), options.size(),
                                                      options.data(), values.data()),
                    "compile the kernel");
  if (status.ok()) return module;
  const absl::string_view text = absl::StripAsciiWhitespace(log.c_str());
  if (text.empty()) return status;
  return absl::Status(status.code(), absl::StrCat(status.message(), "\n", text));
}

}  // namespace

absl::StatusOr<Function> Function::Load(Context& context, const std::string& image,
                                        const std::string& entry) {
  const Driver& driver = context.driver();
  const auto check = [&](CUresult result) { return context.Check(result, "load the kernel"); };
  DAVIT_ASSIGN_OR_RETURN(CUmodule module, LoadModule(context, image));
  Function function(context, module);
  DAVIT_RETURN_IF_ERROR(check(driver.ModuleGetFunction(&function.handle_, module, entry.c_str())));

  // Opting in to more than 48 KiB costs nothing: occupancy follows what each launch asks for.
  int static_bytes = 0;
  DAVIT_RETURN_IF_ERROR(check(driver.FuncGetAttribute(
      &static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function.handle_)));
  const int dynamic_bytes = static_cast<int>(context.properties().max_shared_bytes) - static_bytes;
  DAVIT_RETURN_IF_ERROR(check(driver.FuncSetAttribute(
      function.handle_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic_bytes)));
  function.max_dynamic_shared_bytes_ = static_cast<uint32_t>(dynamic_bytes);
  return function;
}

}  // namespace davit::cuda
