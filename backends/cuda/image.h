// A compiled variant of a kernel, as the driver loads it and the disk cache keeps it.

#ifndef DAVIT_BACKENDS_CUDA_IMAGE_H_
#define DAVIT_BACKENDS_CUDA_IMAGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/program.h"
#include "backends/cuda/ptx/signature.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/ir.h"
#include "compiler/specialize.h"

namespace davit::cuda {

// What the variants of a kernel share.
struct Outline {
  bool deterministic = false;
  bool stays_in_bindings = false;
  std::vector<ir::ObjectUse> uses;          // By slot.
  std::vector<compiler::LaunchFact> facts;  // What makes the shape of a launch.
  std::string module;  // From ir::ToBinary. Read only to compile another variant.
};

Outline OutlineOf(const ir::Module& module);

struct Image {
  std::string code;  // A cubin, or PTX from a driver that gives none.
  std::string entry;
  ptx::Signature signature;
  uint64_t dynamic_shared_bytes = 0;
  std::optional<Outline> outline;  // In the usual variant alone.
};

// Turns PTX into `Image::code`.
using Assembler = absl::FunctionRef<absl::StatusOr<std::string>(const std::string& ptx)>;

absl::StatusOr<Image> CompileImage(const ir::Module& module, uint32_t architecture,
                                   uint32_t assumptions, Assembler assemble);
// The same, but never with an outline.
absl::StatusOr<Image> CompileBareImage(const ir::Module& module, uint32_t architecture,
                                       uint32_t assumptions, Assembler assemble);

std::string EncodeImage(const Image& image);
std::optional<Image> DecodeImage(absl::string_view bytes);

// The name of an image in backend::StoredCode. One that was warmed is for any driver.
inline constexpr int kAnyDriver = 0;
std::string ImageForm(uint32_t architecture, int driver_version, uint32_t assumptions);

// Puts the usual variant in the disk cache, for any driver.
absl::Status WarmImage(const backend::Program& program, uint32_t architecture, Assembler assemble);

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_IMAGE_H_
