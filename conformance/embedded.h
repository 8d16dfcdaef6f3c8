// The files that the program carries, so that an installed copy needs no checkout.

#ifndef DAVIT_CONFORMANCE_EMBEDDED_H_
#define DAVIT_CONFORMANCE_EMBEDDED_H_

#include <span>
#include <string_view>

namespace davit::conformance {

struct EmbeddedFile {
  std::string_view path;  // "cases/portable/loops.amber", "kernels/affine.comp".
  std::string_view text;
};

// Defined in the file that embed.py writes.
std::span<const EmbeddedFile> EmbeddedFiles();

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_EMBEDDED_H_
