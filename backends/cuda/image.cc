#include "backends/cuda/image.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_format.h"
#include "backends/common/lowering.h"
#include "backends/cuda/ptx/emitter.h"
#include "base/encoding.h"
#include "base/status.h"
#include "compiler/ir/binary.h"

namespace davit {

DAVIT_ENCODE_FIELDS(ir::ObjectUse, read, written, measured, atomic, in_loop, alignment, first_use);
DAVIT_ENCODE_FIELDS(ir::Coarsening, invocations, most_gathered, share, group_multiple, most_coarse);
DAVIT_ENCODE_FIELDS(ptx::Signature::Argument, kind, bytes, offset, index, stride, extent);
DAVIT_ENCODE_FIELDS(ptx::Signature::Slot, slot, alignment, size_multiple, written);
DAVIT_ENCODE_FIELDS(ptx::Reciprocals::Step, op, left, right);
DAVIT_ENCODE_FIELDS(ptx::Reciprocals, steps, divisors, offset);
DAVIT_ENCODE_FIELDS(ptx::Signature, parameter_bytes, argument_bytes, arguments, slots, relies_on,
                    may_start_early, coarsening, reciprocals, root_addends);
DAVIT_ENCODE_FIELDS(compiler::LaunchFact, kind, index);
DAVIT_ENCODE_FIELDS(cuda::Outline, deterministic, stays_in_bindings, uses, facts, module);
DAVIT_ENCODE_FIELDS(cuda::Image, code, entry, signature, dynamic_shared_bytes, outline);

}  // namespace davit

namespace davit::cuda {

Outline OutlineOf(const ir::Module& module) {
  const ir::Effects effects = ir::FindEffects(module);
  bool prints = false;
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& instruction) {
    prints = prints || instruction.op == ir::Op::kPrint;
  });
  Outline outline = {.deterministic = effects.deterministic,
                     .stays_in_bindings = !effects.uses_addresses && !prints,
                     .facts = compiler::FindLaunchFacts(module),
                     .module = ir::ToBinary(module)};
  for (size_t index = 0; index < module.objects.size(); ++index) {
    const ir::Object& object = module.objects[index];
    if (object.space != ir::Space::kBuffer || !effects.objects[index].accessed()) continue;
    outline.uses.resize(std::max<size_t>(outline.uses.size(), object.slot + 1));
    outline.uses[object.slot] = effects.objects[index];
  }
  return outline;
}

absl::StatusOr<Image> CompileBareImage(const ir::Module& module, uint32_t architecture,
                                       uint32_t assumptions, Assembler assemble) {
  DAVIT_ASSIGN_OR_RETURN(ptx::Kernel kernel, ptx::Emit(module, architecture, assumptions));
  auto& [text, entry, signature, dynamic_shared_bytes] = kernel;
  DAVIT_ASSIGN_OR_RETURN(std::string code, assemble(text));
  return Image{.code = std::move(code),
               .entry = std::move(entry),
               .signature = std::move(signature),
               .dynamic_shared_bytes = dynamic_shared_bytes};
}

absl::StatusOr<Image> CompileImage(const ir::Module& module, uint32_t architecture,
                                   uint32_t assumptions, Assembler assemble) {
  DAVIT_ASSIGN_OR_RETURN(Image image,
                         CompileBareImage(module, architecture, assumptions, assemble));
  if (assumptions == ptx::kAllAssumptions) image.outline = OutlineOf(module);
  return image;
}

std::string EncodeImage(const Image& image) { return Encode(image); }

std::optional<Image> DecodeImage(absl::string_view bytes) {
  Image image;
  if (!Decode(bytes, image)) return std::nullopt;
  return image;
}

std::string ImageForm(uint32_t architecture, int driver_version, uint32_t assumptions) {
  return absl::StrFormat("sm_%d driver %d variant %d", architecture, driver_version, assumptions);
}

absl::Status WarmImage(const backend::Program& program, uint32_t architecture, Assembler assemble) {
  // Compiles even if there is an entry, since that may be from a toolkit that has been replaced.
  DAVIT_ASSIGN_OR_RETURN(const ir::Module module, backend::Lower(program));
  const absl::StatusOr<Image> image =
      CompileImage(module, architecture, ptx::kAllAssumptions, assemble);
  if (!image.ok()) return At(program.name(), image.status());
  const std::string form = ImageForm(architecture, kAnyDriver, ptx::kAllAssumptions);
  return At(program.name(), program.stored.Save(form, EncodeImage(*image)));
}

}  // namespace davit::cuda
