// A kernel's second tier: code for the shapes that its launches keep taking.

#ifndef DAVIT_BACKENDS_CUDA_SHAPE_VARIANTS_H_
#define DAVIT_BACKENDS_CUDA_SHAPE_VARIANTS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "backends/common/stored_code.h"
#include "backends/cuda/context.h"
#include "backends/cuda/executable.h"
#include "backends/cuda/image.h"
#include "backends/cuda/shape_census.h"
#include "backends/cuda/specializer.h"
#include "backends/cuda/variant.h"

namespace davit::cuda {

// A variant is never unloaded before its kernel, since graphs and running work point into it.
class ShapeVariants {
 public:
  // Of one kernel, whether they succeed or not. Specializer::Mode::kAlways has no limit.
  static constexpr size_t kMostAttempts = 8;

  // `kernel` owns this, `stored` and `outline`. A compile holds it only while it runs.
  ShapeVariants(Context& context, Specializer& specializer, std::weak_ptr<const void> kernel,
                const backend::StoredCode& stored, const Outline& outline)
      : context_(context),
        specializer_(specializer),
        kernel_(std::move(kernel)),
        stored_(stored),
        outline_(outline) {}

  // Counts a plain launch, and replaces the general variant that was chosen for it if there is a
  // better one.
  void Improve(const Launch& launch, Choice& choice);

 private:
  struct Shape {
    uint32_t assumptions = 0;
    absl::InlinedVector<uint64_t, 24> values;  // Of `outline_.facts`.
  };

  struct Attempt {
    Shape shape;
    const Attempt* older = nullptr;
    std::optional<Variant> variant;  // Read only once it has ended.
    std::atomic<bool> has_ended = false;
  };

  // Whether code for one value of that fact also serves any greater one.
  bool IsLowerBound(size_t fact) const;
  bool Serves(const Shape& compiled, const Shape& launched) const;
  const Attempt* Find(const Shape& shape) const;
  // Gives its attempt, if it has now earned one.
  const Attempt* Count(const Shape& shape, const Variant& general);
  void Make(Attempt& attempt, const Variant& general) const;
  absl::StatusOr<Variant> RestoreOrCompile(const Shape& shape) const;
  absl::StatusOr<Image> Compile(const Shape& shape) const;

  Context& context_;
  Specializer& specializer_;
  const std::weak_ptr<const void> kernel_;
  const backend::StoredCode& stored_;
  const Outline& outline_;

  std::atomic<const Attempt*> newest_ = nullptr;
  std::atomic<bool> is_full_ = false;
  absl::Mutex mutex_;
  ShapeCensus census_ ABSL_GUARDED_BY(mutex_);
  std::forward_list<Attempt> attempts_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace davit::cuda

#endif  // DAVIT_BACKENDS_CUDA_SHAPE_VARIANTS_H_
