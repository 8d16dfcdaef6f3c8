#include "backends/cuda/linker.h"

#include <cstddef>

#include "backends/cuda/compiler_log.h"
#include "base/status.h"

namespace davit::cuda {

absl::StatusOr<std::string> Link(Context& context, const std::string& ptx) {
  const Driver& driver = context.driver();
  if (!driver.has_linker) return ptx;
  CompilerLog log;
  const auto check = [&](CUresult result) {
    return log.AppendedTo(context.Check(result, "compile the kernel"));
  };
  CUlinkState state = nullptr;
  DAVIT_RETURN_IF_ERROR(
      check(driver.LinkCreate(CompilerLog::kOptionCount, log.options(), log.values(), &state)));
  const Owned<CUlinkState, &Driver::LinkDestroy> owner(state, {&context});
  std::string input = ptx;  // The driver's parameter is not const.
  DAVIT_RETURN_IF_ERROR(
      check(driver.LinkAddData(state, CU_JIT_INPUT_PTX, input.data(), input.size() + 1,
                               "kernel.ptx", /*numOptions=*/0, nullptr, nullptr)));
  void* cubin = nullptr;
  size_t size = 0;
  DAVIT_RETURN_IF_ERROR(check(driver.LinkComplete(state, &cubin, &size)));
  return std::string(static_cast<const char*>(cubin), size);
}

}  // namespace davit::cuda
