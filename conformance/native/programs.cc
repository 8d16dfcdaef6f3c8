#include "conformance/native/programs.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"

namespace davit::conformance {

Program CompileOrSkip(std::string_view source, const std::string& file,
                      const ProgramOptions& options) {
  try {
    return Program::from_source(source, file, options);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.code() == Code::kUnavailable) Skip(error.what());
    if (message.find("open source file") != std::string_view::npos) {
      Skip(file + " needs headers of the CUDA Toolkit that are not installed");
    }
    throw;
  }
}

const Program& NativeProgram(const std::string& file, const ProgramOptions& options) {
  static std::map<std::string, Program> programs;
  if (!programs.contains(file)) {
    programs.emplace(file, CompileOrSkip(EmbeddedText("native/kernels/" + file), file, options));
  }
  return programs.at(file);
}

Pipeline NativeContract::BuildPtx(const std::string& stem, const std::string& entry_point,
                                  PipelineOptions options) const {
  options.entry_point = entry_point;
  return device_.create_pipeline(NativeProgram(stem + ".ptx"), options);
}

void NativeContract::Launch(const Pipeline& pipeline, const LaunchPlan& shape,
                            List<Argument> arguments) const {
  queue_.run(CommandList().launch(pipeline, shape, arguments));
}

LaunchPlan OneWorkgroup(uint32_t threads) { return {.grid = {1}, .workgroup_size = {threads}}; }

LaunchPlan NativeAffineLaunch(uint32_t count, uint32_t scale, uint32_t bias) {
  return {.element_count = count,
          .workgroup_size = {32},
          .parameters = Parameters::of(count, scale, bias)};
}

}  // namespace davit::conformance
