// Files that the build puts inside the command; see embed_kernels.py.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_EMBEDDED_H_
#define DAVIT_TOOLS_DAVIT_BENCH_EMBEDDED_H_

#include <string_view>

namespace davit::cli {

// By the file's name without its folder; empty if there is none. Aligned to 16 bytes, and
// followed by a zero.
std::string_view EmbeddedFile(std::string_view name);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_EMBEDDED_H_
