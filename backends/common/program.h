// What a backend is asked to compile.

#ifndef DAVIT_BACKENDS_COMMON_PROGRAM_H_
#define DAVIT_BACKENDS_COMMON_PROGRAM_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "backends/common/stored_code.h"
#include "davit/abi_pipeline.h"

namespace davit::backend {

// Borrowed for one call.
struct Program {
  // For messages. Never empty.
  absl::string_view name() const {
    return kernel.name == nullptr || *kernel.name == '\0' ? "kernel" : kernel.name;
  }

  bool is_native() const { return kernel.format >= DAVIT_FORMAT_PTX; }

  DavitKernel kernel = {};
  DavitBindingPlan plan = {};  // Whole and checked.
  uint32_t flags = 0;          // DavitPipelineFlag bits.
  bool checked = false;        // For a device that checks, whose code may hold names and sources.
  StoredCode stored;           // Its place in the disk cache.
};

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_PROGRAM_H_
