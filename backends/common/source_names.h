// Takes the paths of source files out of SPIR-V, so that code on disk is found wherever they are.

#ifndef DAVIT_BACKENDS_COMMON_SOURCE_NAMES_H_
#define DAVIT_BACKENDS_COMMON_SOURCE_NAMES_H_

#include <string>
#include <vector>

#include "base/fingerprint.h"
#include "davit/abi_pipeline.h"

namespace davit::backend {

struct SourceNames {
  std::vector<std::string> paths;  // In the program's order.
  Fingerprint rest;                // Of all else in the program.
};

// A program in another format has no paths.
SourceNames SeparateSourceNames(const DavitKernel& kernel);

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_SOURCE_NAMES_H_
