// davit compile

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "absl/strings/match.h"
#include "davit/davit.hpp"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/data/output_file.h"
#include "tools/davit/errors.h"
#include "tools/davit/kernel.h"

namespace davit::cli {
namespace {

std::string ChooseForm(const CompileArguments& arguments) {
  if (arguments.emit.empty()) {
    if (absl::EndsWithIgnoreCase(arguments.output, ".spv")) return "spirv";
    if (absl::EndsWithIgnoreCase(arguments.output, ".cubin")) return "cubin";
    return absl::EndsWithIgnoreCase(arguments.output, ".ir") ? "ir" : "ptx";
  }
  const std::array<std::string, 4> forms = {"ptx", "ir", "spirv", "cubin"};
  // A backend that was named may have forms of its own.
  if (arguments.backend.empty() && std::ranges::count(forms, arguments.emit) == 0) {
    throw UsageError("--emit " + arguments.emit + ": choose ptx, ir, spirv or cubin");
  }
  return arguments.emit;
}

std::string CompileToSpirv(const CompileArguments& arguments) {
  const KernelArguments& kernel = arguments.kernel;
  if (!kernel.constants.empty() || kernel.block || kernel.unchecked || kernel.fast_math) {
    throw UsageError(
        "SPIR-V is written before --spec, --block, --unchecked and --fast-math apply; give them "
        "when you run it");
  }
  if (!arguments.architecture.empty() || !arguments.backend.empty()) {
    PrintNote("SPIR-V is the same for every backend and architecture");
  }
  const Program program = LoadKernel(kernel).program;
  return {static_cast<const char*>(program.code().data), program.code().size};
}

// Only the form decides, not $DAVIT_BACKEND or the devices present, so every machine gives the
// same.
std::string ChooseCompiler(const CompileArguments& arguments, const std::string& form) {
  if (!arguments.backend.empty()) return arguments.backend;
  const bool has_cuda = std::ranges::count(Backend::list(), "cuda", &InstalledBackend::name) != 0;
  return form == "ir" && !has_cuda ? "null" : "cuda";
}

std::string CompileTo(const std::string& form, const CompileArguments& arguments) {
  if (form == "spirv") return CompileToSpirv(arguments);
  const Kernel kernel = LoadKernel(arguments.kernel);
  return Backend::open(ChooseCompiler(arguments, form))
      .compile(kernel.program, {.emit = form, .architecture = arguments.architecture},
               kernel.options);
}

}  // namespace

void CompileCommand(const CompileArguments& arguments) {
  const std::string form = ChooseForm(arguments);
  CheckSparesKernel(arguments.kernel, arguments.output, "-o " + arguments.output);
  OutputFile file(arguments.output);
  const std::string code = CompileTo(form, arguments);
  const OutputFile::Contents contents = {&file, "", std::as_bytes(std::span(code))};
  OutputFile::WriteAll({&contents, 1});
}

}  // namespace davit::cli
