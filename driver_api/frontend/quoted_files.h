// The text of the files that a kernel's line information names, for the checker to quote.

#ifndef DAVIT_DRIVER_API_FRONTEND_QUOTED_FILES_H_
#define DAVIT_DRIVER_API_FRONTEND_QUOTED_FILES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "davit/abi_pipeline.h"
#include "driver_api/frontend/spirv_binary.h"
#include "native/ptx/module.h"

namespace davit::driver {

// A file keeps its first text. That which a program carries is what was compiled, so only a file
// with none is read from disk. Nothing here fails: a file that cannot be had is not quoted.
class QuotedFiles {
 public:
  // `words` are valid. Here and below, `name` is the program's own.
  void AddSpirv(Words words, absl::string_view name);
  // Takes the `code` of DAVIT_FORMAT_CUDA.
  void AddCuda(absl::string_view package);
  void AddPtx(const native::Module& module, absl::string_view name);

  // They point into this.
  std::vector<DavitSourceFile> List() const;

 private:
  void AddText(absl::string_view path, absl::string_view bytes);
  void AddFromDisk(absl::string_view path, absl::string_view program);

  std::map<std::string, std::string, std::less<>> text_by_path_;
  uint64_t bytes_read_ = 0;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_FRONTEND_QUOTED_FILES_H_
