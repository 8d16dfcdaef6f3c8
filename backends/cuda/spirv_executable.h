// A SPIR-V kernel, compiled for one GPU.

#ifndef DAVIT_BACKENDS_CUDA_SPIRV_EXECUTABLE_H_
#define DAVIT_BACKENDS_CUDA_SPIRV_EXECUTABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <memory>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/counter.h"
#include "backends/common/program.h"
#include "backends/common/stored_code.h"
#include "backends/cuda/executable.h"
#include "backends/cuda/image.h"
#include "backends/cuda/ptx/signature.h"
#include "backends/cuda/shape_variants.h"
#include "backends/cuda/specializer.h"
#include "backends/cuda/variant.h"
#include "compiler/analysis/effects.h"
#include "compiler/ir/ir.h"

namespace davit::cuda {

// Keeps its IR, to compile each of the rarer variants when a launch first needs it. Each variant is
// looked for in the disk cache first, and left there once the driver has loaded it.
class SpirvExecutable final : public Executable,
                              public std::enable_shared_from_this<SpirvExecutable> {
 public:
  // Both load the variant that nearly every launch takes.
  // `extra_compiles` counts the others. See backend::Device::Compile and Restore.
  static absl::StatusOr<std::shared_ptr<Executable>> Create(Context& context,
                                                            const backend::Program& program,
                                                            backend::Counter& extra_compiles,
                                                            Specializer& specializer);
  static std::shared_ptr<Executable> Restore(Context& context, const backend::Program& program,
                                             backend::Counter& extra_compiles,
                                             Specializer& specializer);
  SpirvExecutable(Context& context, backend::StoredCode stored, backend::Counter& extra_compiles);

  bool deterministic() const override { return outline_.deterministic; }
  const ir::ObjectUse& UseOf(size_t slot) const override;
  bool stays_in_bindings() const override { return outline_.stays_in_bindings; }

  // These, and the next two, are in spirv_launch.cc.
  absl::Status Choose(const Launch& launch, Choice& choice) override;
  absl::Status Encode(const Launch& launch, const Choice& choice, uint64_t rendezvous,
                      Sink& sink) const override;
  absl::StatusOr<uint64_t> Residency(const DavitLaunchPlan& plan) override;

 private:
  absl::Status FindVariant(const Launch& launch, const Variant*& variant);
  [[gnu::noinline]] absl::Status FitToDevice(const Launch& launch, Choice& choice) const;

  void WatchShapes(Specializer& specializer);
  absl::Status AddVariant(uint32_t assumptions);
  bool RestoreVariant(uint32_t assumptions) ABSL_EXCLUSIVE_LOCKS_REQUIRED(compiling_);
  absl::Status CompileVariant(const ir::Module& module, uint32_t assumptions)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(compiling_);
  absl::Status Install(Image image, uint32_t assumptions) ABSL_EXCLUSIVE_LOCKS_REQUIRED(compiling_);

  Context& context_;
  const backend::StoredCode stored_;
  backend::Counter& extra_compiles_;
  Outline outline_;  // Set with the usual variant, before any other thread sees this.
  // Likewise. A launch of no more invocations keeps the general code.
  uint64_t general_up_to_ = UINT64_MAX;
  std::unique_ptr<ShapeVariants> shapes_;  // Null if there is nothing to gain.

  std::array<std::atomic<const Variant*>, ptx::kAllAssumptions + 1> by_assumptions_ = {};
  absl::Mutex compiling_;
  std::forward_list<Variant> variants_ ABSL_GUARDED_BY(compiling_);
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_SPIRV_EXECUTABLE_H_
