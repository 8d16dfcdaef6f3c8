#include "backends/cuda/shape_variants.h"

#include <cstring>
#include <iterator>
#include <string>

#include "absl/hash/hash.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "backends/cuda/linker.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "compiler/ir/binary.h"
#include "compiler/specialize.h"

namespace davit::cuda {
namespace {

uint64_t ValueOfFact(const compiler::LaunchFact& fact, const Launch& launch) {
  using Kind = compiler::LaunchFact::Kind;
  if (fact.kind == Kind::kBindingSize) return launch.bindings[fact.index].size;
  if (fact.kind == Kind::kGroupCount) return launch.plan.grid[fact.index];
  if (fact.kind == Kind::kSharedSize) return launch.plan.shared_bytes;
  uint32_t word = 0;
  std::memcpy(&word, static_cast<const std::byte*>(launch.plan.parameters.data) + fact.index,
              sizeof(word));
  return word;
}

// Knowing the shape, a variant may merge accesses that the general one does not, and so rely on
// more.
uint32_t AssumptionsKept(const Variant& variant, const Launch& launch) {
  const ptx::Signature& signature = variant.signature;
  return variant.assumptions &
         signature.VariantFor(launch.bindings, signature.BrokenBy(launch.plan.parameters.data));
}

absl::Status CheckSpillsNoMore(const Function& special, const Function& general) {
  DAVIT_ASSIGN_OR_RETURN(const uint32_t bytes,
                         special.Attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
  DAVIT_ASSIGN_OR_RETURN(const uint32_t most,
                         general.Attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES));
  return bytes <= most ? absl::OkStatus() : absl::ResourceExhaustedError("it spills");
}

}  // namespace

void ShapeVariants::Improve(const Launch& launch, Choice& choice) {
  const Variant& general = *choice.variant;
  Shape shape = {.assumptions = general.assumptions};
  for (const compiler::LaunchFact& fact : outline_.facts) {
    shape.values.push_back(ValueOfFact(fact, launch));
  }
  // Each further round has fewer assumptions.
  while (true) {
    const Attempt* attempt = Find(shape);
    if (attempt == nullptr && is_full_.load(std::memory_order_relaxed)) return;
    if (attempt == nullptr) attempt = Count(shape, general);
    if (attempt == nullptr || !attempt->has_ended.load(std::memory_order_acquire)) {
      choice.may_improve = true;
      return;
    }
    if (!attempt->variant) return;
    const Variant& variant = *attempt->variant;
    shape.assumptions = AssumptionsKept(variant, launch);
    if (shape.assumptions != variant.assumptions) continue;
    if (variant.CheckSharedFits(launch.plan).ok()) choice.variant = &variant;
    return;
  }
}

// A host may bind all the rest of a large buffer, whose length then differs with each offset.
bool ShapeVariants::IsLowerBound(size_t fact) const {
  const auto [kind, slot] = outline_.facts[fact];
  return kind == compiler::LaunchFact::Kind::kBindingSize && slot < outline_.uses.size() &&
         outline_.uses[slot].accessed() && !outline_.uses[slot].measured;
}

bool ShapeVariants::Serves(const Shape& compiled, const Shape& launched) const {
  for (size_t i = 0; i < compiled.values.size(); ++i) {
    if (compiled.values[i] == launched.values[i]) continue;
    if (compiled.values[i] > launched.values[i] || !IsLowerBound(i)) return false;
  }
  return compiled.assumptions == launched.assumptions;
}

const ShapeVariants::Attempt* ShapeVariants::Find(const Shape& shape) const {
  // The oldest, so that a launch keeps its code while a shorter binding's is compiled.
  const Attempt* found = nullptr;
  for (const Attempt* attempt = newest_.load(std::memory_order_acquire); attempt != nullptr;
       attempt = attempt->older) {
    if (Serves(attempt->shape, shape)) found = attempt;
  }
  return found;
}

const ShapeVariants::Attempt* ShapeVariants::Count(const Shape& shape, const Variant& general) {
  const bool at_once = specializer_.mode == Specializer::Mode::kAlways;
  const absl::MutexLock lock(&mutex_);
  if (const Attempt* found = Find(shape); found != nullptr || is_full_) return found;
  if (!at_once && !census_.Count(absl::HashOf(shape.assumptions, shape.values))) return nullptr;

  Attempt& attempt = attempts_.emplace_front();
  attempt.shape = shape;
  attempt.older = newest_;
  const auto job = [this, kernel = kernel_, &attempt, &general] {
    if (const std::shared_ptr<const void> held = kernel.lock()) Make(attempt, general);
  };
  if (at_once) {
    Make(attempt, general);
  } else if (!specializer_.background.Post(job)) {
    attempt.has_ended = true;
  }
  newest_ = &attempt;
  is_full_ = !at_once && std::ranges::distance(attempts_) == kMostAttempts;
  return &attempt;
}

void ShapeVariants::Make(Attempt& attempt, const Variant& general) const {
  const absl::Status status = TakeError(AtBoundary([&]() -> absl::Status {
    DAVIT_ASSIGN_OR_RETURN(Variant variant, RestoreOrCompile(attempt.shape));
    DAVIT_RETURN_IF_ERROR(CheckSpillsNoMore(variant.function, general.function));
    attempt.variant = std::move(variant);
    return absl::OkStatus();
  }));
  (status.ok() ? specializer_.adopted : specializer_.dropped).Add();
  attempt.has_ended.store(true, std::memory_order_release);
}

// Loading may wait for the work on the GPU, which is why it too is left to the background.
absl::StatusOr<Variant> ShapeVariants::RestoreOrCompile(const Shape& shape) const {
  absl::StatusOr<Variant> variant;
  const auto load = [&](const Image& image) {
    if (!specializer_.background.stopping()) {
      variant = Variant::Load(context_, image, shape.assumptions);
    }
    return variant.ok();
  };
  const auto accept = [&](absl::string_view bytes) {
    const std::optional<Image> image = DecodeImage(bytes);
    return image && load(*image);
  };
  const std::string form = absl::StrCat(
      ImageForm(context_.properties().architecture, context_.driver().version, shape.assumptions),
      " shape ", absl::StrJoin(shape.values, " "));
  if (stored_.Load({form}, accept) || specializer_.background.stopping()) return variant;
  DAVIT_ASSIGN_OR_RETURN(const Image image, Compile(shape));
  specializer_.compiles.Add();
  // Before it is loaded, so that a process which is ending leaves it for the next.
  if (stored_.enabled()) stored_.Save(form, EncodeImage(image)).IgnoreError();
  load(image);
  return variant;
}

absl::StatusOr<Image> ShapeVariants::Compile(const Shape& shape) const {
  DAVIT_ASSIGN_OR_RETURN(const ir::Module general, ir::FromBinary(outline_.module));
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module,
                         compiler::Specialize(general, outline_.facts, shape.values));
  const auto link = [&](const std::string& text) { return CompileInDriver(context_, text); };
  return CompileBareImage(module, context_.properties().architecture, shape.assumptions, link);
}

}  // namespace davit::cuda
