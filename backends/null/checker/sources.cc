#include "backends/null/checker/sources.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/types/span.h"
#include "base/abi_bridge.h"

namespace davit::null::check {

Sources::Sources(const DavitKernel& kernel) {
  for (const DavitSourceFile& file : absl::MakeConstSpan(kernel.sources, kernel.source_count)) {
    Add(OrEmpty(file.path), {static_cast<const char*>(file.text.data), file.text.size});
  }
}

void Sources::Add(absl::string_view path, absl::string_view text) {
  if (!text.empty()) text_by_path_.try_emplace(path, text);
}

absl::string_view Sources::Line(absl::string_view path, uint32_t line) const {
  const auto found = text_by_path_.find(path);
  if (found == text_by_path_.end()) return "";
  uint32_t number = 0;
  for (const absl::string_view text : absl::StrSplit(found->second, '\n')) {
    if (++number == line) return absl::StripTrailingAsciiWhitespace(text);
  }
  return "";
}

}  // namespace davit::null::check
