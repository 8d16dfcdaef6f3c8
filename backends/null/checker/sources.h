// The text of a kernel's files, for findings to quote.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SOURCES_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SOURCES_H_

#include <cstdint>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "davit/abi_pipeline.h"

namespace davit::null::check {

class Sources {
 public:
  Sources() = default;
  // Copies the files that came with the kernel.
  explicit Sources(const DavitKernel& kernel);

  // A path keeps its first text that is not empty.
  void Add(absl::string_view path, absl::string_view text);

  // Lines count from one. The result has no line ending, and is empty if it is not known.
  absl::string_view Line(absl::string_view path, uint32_t line) const;

 private:
  absl::flat_hash_map<std::string, std::string> text_by_path_;
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SOURCES_H_
