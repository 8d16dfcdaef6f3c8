// Finds the parts of Davit that lie beside the plugins.

#ifndef DAVIT_TOOLS_DAVIT_INSTALLED_H_
#define DAVIT_TOOLS_DAVIT_INSTALLED_H_

#include <dlfcn.h>

#include <filesystem>

#include "davit/davit.h"
#include "tools/davit/errors.h"

namespace davit::cli {

// Where it would be; it need not exist.
inline std::filesystem::path InstalledPart(const char* name) {
  // The text lies in libdavit, whereas a function's address may be a stub in this program.
  Dl_info library = {};
  if (dladdr(davit_version(), &library) == 0) throw Failure("cannot tell where libdavit is");
  return std::filesystem::canonical(library.dli_fname).replace_filename("davit") / name;
}

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_INSTALLED_H_
