#include "backends/cuda/function.h"

#include "backends/cuda/compiler_log.h"
#include "base/status.h"

namespace davit::cuda {
namespace {

absl::StatusOr<CUmodule> LoadModule(Context& context, const std::string& image) {
  CompilerLog log;
  CUmodule module = nullptr;
  const CUresult result = context.WithRoom([&] {
    return context.driver().ModuleLoadDataEx(&module, image.c_str(), CompilerLog::kOptionCount,
                                             log.options(), log.values());
  });
  DAVIT_RETURN_IF_ERROR(log.AppendedTo(context.Check(result, "load the kernel")));
  return module;
}

}  // namespace

absl::StatusOr<Function> Function::Load(Context& context, const std::string& image,
                                        const std::string& entry) {
  const Driver& driver = context.driver();
  const auto check = [&](CUresult result) { return context.Check(result, "load the kernel"); };
  DAVIT_ASSIGN_OR_RETURN(CUmodule module, LoadModule(context, image));
  Function function(context, module);
  // A driver that loads lazily takes the kernel's memory only now.
  DAVIT_RETURN_IF_ERROR(check(context.WithRoom(
      [&] { return driver.ModuleGetFunction(&function.handle_, module, entry.c_str()); })));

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
