// The davit command's syntax. CLI11 is slow to compile, so no other file includes it.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "davit/davit.h"
#include "tools/davit/cache.h"
#include "tools/davit/commands.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitWrongCall = 2;

// Takes one value each time it is given, so that it never swallows KERNEL.
void AddRepeated(CLI::App& command, const char* name, const char* value_name,
                 std::vector<std::string>& values, const char* help) {
  const auto take = [&values](const CLI::results_t& results) {
    values = results;
    return true;
  };
  command.add_option(name, take, help)->type_name(value_name)->take_all();
}

CLI::Option* AddText(CLI::App& command, const char* name, const char* value_name, auto& value,
                     const std::string& help) {
  const auto take = [&value](const CLI::results_t& results) {
    value = results.front();
    return true;
  };
  return command.add_option(name, take, help)->type_name(value_name);
}

void AddBackend(CLI::App& command, std::string& backend,
                const std::string& names = "cuda, cuda:1, null, vulkan, remote:HOST:PORT") {
  AddText(command, "--backend", "B", backend,
          names + ", auto or a plugin's path (default: $DAVIT_BACKEND, or auto)");
}

void AddKernelOptions(CLI::App& command, KernelArguments& kernel) {
  AddRepeated(command, "-D", "NAME[=VALUE]", kernel.defines, "Define a macro");
  AddRepeated(command, "-I", "FOLDER", kernel.include_folders, "Look here for included files");
  AddText(command, "--entry", "E", kernel.entry,
          "The entry point, or a template's instance (default: the only one, or main)");
  AddRepeated(command, "--spec", "NAME=VALUE", kernel.constants,
              "Set a specialisation constant, or fold a native kernel's parameter");
  AddText(command, "--block", "X,Y,Z", kernel.block, "Set the workgroup size");
  AddRepeated(command, "--nvrtc-option", "OPTION", kernel.nvrtc_options,
              "Compile CUDA C++ with this option, such as --std=c++20");
  AddRepeated(command, "--link", "FILE", kernel.links, "Link a native kernel with this module");
}

void AddKernel(CLI::App& command, KernelArguments& kernel) {
  AddText(command, "KERNEL", "", kernel.path,
          "A .comp, .glsl, .hlsl, .spv, .spvasm, .cu, .ptx, .cubin or .fatbin file")
      ->required();
  AddKernelOptions(command, kernel);
}

void AddCodeOptions(CLI::App& command, KernelArguments& kernel) {
  command.add_flag("--unchecked", kernel.unchecked, "Leave out bounds checks");
  command.add_flag("--fast-math", kernel.fast_math, "Allow floats to be as inexact as Vulkan does");
  command.add_flag("--pure", kernel.pure, "Let the output cache serve a native kernel");
}

CLI::Option* AddShared(CLI::App& command, std::optional<std::string>& bytes) {
  return AddText(command, "--shared", "BYTES", bytes, "A native kernel's dynamic shared memory");
}

void AddReportOptions(CLI::App& command, CompileArguments& arguments) {
  CLI::Option* report = command.add_flag("--report", arguments.report,
                                         "Print registers, memory, occupancy and lints' findings");
  command.add_flag("--json", arguments.json, "Print the report as JSON")->needs(report);
  AddShared(command, arguments.shared)->needs(report);
  AddRepeated(command, "--allow", "LINT", arguments.allowed,
              "Ignore double_precision, local_memory, spills, dynamic_stack or all");
  AddRepeated(command, "--warn", "LINT", arguments.warned, "Print what it finds (the default)");
  AddRepeated(command, "--deny", "LINT", arguments.denied, "Fail if it finds something");
}

void AddDevices(CLI::App& app, DevicesArguments& arguments) {
  CLI::App& command = *app.add_subcommand("devices", "List the backends and their devices");
  command.add_flag("--json", arguments.json, "Print JSON, with limits and capabilities");
  command.add_flag("--verbose", arguments.verbose,
                   "Add each device's identity, attributes and capabilities");
  command.add_flag("--budget", arguments.budget,
                   "Open each device to ask how much memory is available");
  command.callback([&] { DevicesCommand(arguments); });
}

void AddPlan(CLI::App& app, PlanArguments& arguments) {
  CLI::App& command = *app.add_subcommand("plan", "Show a kernel's bindings and parameters");
  AddKernel(command, arguments.kernel);
  command.add_flag("--json", arguments.json, "Print JSON");
  command.callback([&] { PlanCommand(arguments); });
}

void AddCompile(CLI::App& app, CompileArguments& arguments) {
  CLI::App& command = *app.add_subcommand("compile", "Compile a kernel; needs no GPU");
  AddKernel(command, arguments.kernel);
  AddCodeOptions(command, arguments.kernel);
  AddText(command, "-o,--output", "FILE", arguments.output, "Where to write; - is standard output");
  AddText(command, "--emit", "FORM", arguments.emit,
          "ptx, ir, spirv or cubin (default: by the output's extension, or ptx)");
  AddText(command, "--arch", "ARCH", arguments.architecture, "The target, such as sm_90");
  AddText(command, "--backend", "B", arguments.backend,
          "The backend to compile with (default: cuda)");
  AddReportOptions(command, arguments);
  command.callback([&] { CompileCommand(arguments); });
}

void AddLaunch(CLI::App& command, RunArguments& arguments) {
  AddKernel(command, arguments.kernel);
  AddCodeOptions(command, arguments.kernel);
  AddBackend(command, arguments.backend);
  AddRepeated(command, "--in", "NAME=FILE", arguments.inputs,
              "Read a binding or a variable: .npy or raw bytes");
  AddRepeated(command, "--size", "NAME=BYTES", arguments.sizes, "Set an output's size");
  AddRepeated(command, "--param", "NAME=VALUE", arguments.parameters,
              "Set a parameter; write a vector as a,b,c, and a struct's bytes as @FILE");
  AddRepeated(command, "--type", "NAME=TYPE", arguments.types,
              "Say what a native kernel's pointer or variable holds, such as float32");
  AddShared(command, arguments.shared);
  CLI::Option* count = AddText(command, "--count", "N", arguments.count,
                               "Invocations along x (default: the first input's elements)");
  AddText(command, "--grid", "X,Y,Z", arguments.grid, "Workgroups")->excludes(count);
  command.add_flag("--cooperative", arguments.cooperative,
                   "Keep all workgroups resident, so that they may wait for each other");
}

void AddCheckOptions(CLI::App& command, CheckArguments& arguments) {
  CLI::Option* check = command.add_flag("--check", arguments.check,
                                        "Look for faults in kernels (default backend: null)");
  AddRepeated(command, "--ignore", "KIND", arguments.ignored_kinds,
              "Do not report this kind of fault, such as race or division_by_zero");
  command.get_option("--ignore")->needs(check);
  AddText(command, "--steps", "N", arguments.steps,
          "The work allowed while no workgroup ends, before the kernel counts as endless")
      ->needs(check);
  AddText(command, "--findings", "FILE", arguments.findings,
          "Write the faults as JSON, one to a line; - is standard output")
      ->needs(check);
}

void AddRun(CLI::App& app, RunArguments& arguments) {
  CLI::App& command = *app.add_subcommand("run", "Run a kernel on files");
  AddLaunch(command, arguments);
  AddRepeated(command, "--out", "NAME=FILE", arguments.outputs,
              "Write a binding or a variable: .npy or raw bytes");
  CLI::Option* rounds =
      AddText(command, "--rounds", "N", arguments.rounds,
              "Run up to N rounds on the device, each on what the last one wrote");
  AddText(command, "--until-unchanged", "NAME[@OFFSET]", arguments.changed,
          "Stop after a round that leaves this 32-bit word zero")
      ->needs(rounds);
  AddRepeated(command, "--feedback", "SOURCE=TARGET", arguments.feedback,
              "Copy one binding over another between rounds");
  command.get_option("--feedback")->needs(rounds);
  AddText(command, "--repeat", "N", arguments.repeat, "Dispatch N times on the same inputs");
  AddText(command, "--output-cache", "MODE", arguments.output_cache,
          "auto (default), off or verify");
  command.add_flag("--stats", arguments.stats, "Print the device's counters as JSON");
  AddCheckOptions(command, arguments);
  command.callback([&] { RunCommand(arguments); });
}

void AddExec(CLI::App& app, ExecArguments& arguments, int& status) {
  CLI::App& command = *app.add_subcommand("exec", "Run a Vulkan compute program on a backend");
  AddBackend(command, arguments.backend, "cuda, cuda:1, null");
  AddCheckOptions(command, arguments);
  command.add_flag("--claim-graphics", arguments.claim_graphics,
                   "Say that the queue can draw, for compute programs that insist on it");
  command.footer(
      "The program follows --, as in: davit exec --backend null -- vulkaninfo --summary");
  command.allow_extras();
  command.callback([&] {
    const std::string syntax = "write davit exec [OPTIONS] -- PROGRAM ARGS...";
    if (!command.remaining().empty()) {
      throw UsageError(command.remaining().front() + " is not an option of exec; " + syntax);
    }
    if (arguments.words.empty() || arguments.words.front().empty()) {
      throw UsageError("name a program: " + syntax);
    }
    status = ExecCommand(arguments);
  });
}

void AddTune(CLI::App& app, TuneArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("tune", "Find a kernel's fastest workgroup size and constants");
  AddLaunch(command, arguments.run);
  command.remove_option(command.get_option("--pure"));  // No run is served from the output cache.
  AddRepeated(command, "--try", "NAME=VALUES", arguments.constants, "Try these values for --spec");
  AddRepeated(command, "--try-macro", "NAME=VALUES", arguments.macros, "Try these values for -D");
  AddRepeated(command, "--try-block", "X,Y,Z", arguments.blocks,
              "Try these sizes for --block; each axis may be a range (default: powers of two)");
  AddText(command, "--tolerance", "RELATIVE[,ABSOLUTE]", arguments.tolerance,
          "How far a float may be from the default's (default: 0)");
  AddRepeated(command, "--ignore", "NAME", arguments.ignored, "Let this output differ");
  AddText(command, "--budget", "SECONDS", arguments.budget, "How long to search (default: 60)");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.footer(
      "VALUES are numbers and ranges between commas: 1..8, 32..256:32, 1..64:x2.\n"
      "--grid and --shared take formulas, in which / rounds up: --grid n/TILE,m/block.y");
  command.callback([&] { TuneCommand(arguments); });
}

void AddBench(CLI::App& app, BenchArguments& arguments) {
  CLI::App& command = *app.add_subcommand("bench", "Measure a backend against baselines");
  AddBackend(command, arguments.backend);
  command.add_flag("--json", arguments.json, "Print JSON");
  command.add_flag("--quick", arguments.quick, "Check the results, with one rough sample a row");
  command.add_option("--chart", arguments.chart, "Draw the kernels' speeds")->type_name("FILE.svg");
  command.add_option("--compile-child", arguments.compile_child)->delimiter(',')->group("");
  command.add_option("--first-result-child", arguments.first_result_child)->group("");
  command.add_option("--startup-child", arguments.startup_child)->group("");
  command.add_option("NAME", arguments.names, "The benchmarks to run (default: all)")
      ->type_name("");
  command.footer("Benchmarks:\n" + DescribeBenchmarks());
  command.callback([&] { BenchCommand(arguments); });
}

void AddCacheWarm(CLI::App& cache, CacheArguments& arguments) {
  CLI::App& command = *cache.add_subcommand("warm", "Compile kernels into the cache; needs no GPU");
  command.add_option("KERNEL", arguments.paths, "The kernels' files; each gets all the options")
      ->type_name("")
      ->required();
  AddKernelOptions(command, arguments.kernel);
  AddCodeOptions(command, arguments.kernel);
  AddText(command, "--arch", "ARCH", arguments.architecture,
          "The target, such as sm_90 (default: that of the backend's device)");
  AddText(command, "--backend", "B", arguments.backend,
          "The backend (default: cuda for --arch sm_N; else $DAVIT_BACKEND, or auto)");
  command.callback([&] { WarmCacheCommand(arguments); });
}

void AddCache(CLI::App& app, CacheArguments& arguments) {
  CLI::App& command = *app.add_subcommand("cache", "Show, clear or warm the disk cache");
  command.require_subcommand(0, 1);
  CLI::Option* json = command.add_flag("--json", arguments.json, "Print JSON");
  CLI::App& show = *command.add_subcommand("show", "Show its folder and size (the default)");
  show.add_flag("--json", arguments.json, "Print JSON");
  command.add_subcommand("clear", "Remove all its entries")->callback(ClearCacheCommand);
  AddCacheWarm(command, arguments);
  for (const char* name : {"clear", "warm"}) command.get_subcommand(name)->excludes(json);
  command.callback([&] {
    if (command.get_subcommands().empty() || show.parsed()) ShowCacheCommand(arguments);
  });
}

bool IsExec(int count, char** words) { return count > 1 && words[1] == std::string_view("exec"); }

// Gives the exit status.
int ParseAndRun(int count, char** words) {
  if (count > 1 && words[1] == std::string_view("serve")) ServeCommand({words + 2, words + count});
  CLI::App app("Runs compute kernels on a GPU or on the CPU, through one interface.", "davit");
  app.set_version_flag("--version", std::string("davit ") + davit_version());
  app.require_subcommand(0, 1);
  DevicesArguments devices;
  PlanArguments plan;
  CompileArguments compile;
  RunArguments run;
  TuneArguments tune;
  BenchArguments bench;
  CacheArguments cache;
  ExecArguments exec;
  int status = 0;
  // CLI11 never sees the program's words, since it gives meanings to some, such as [a,b].
  if (IsExec(count, words)) {
    char** const mark = std::find(words, words + count, std::string_view("--"));
    if (mark != words + count) exec.words.assign(mark + 1, words + count);
    count = static_cast<int>(mark - words);
  }
  AddDevices(app, devices);
  AddPlan(app, plan);
  AddCompile(app, compile);
  AddRun(app, run);
  AddExec(app, exec, status);
  AddTune(app, tune);
  AddBench(app, bench);
  AddCache(app, cache);
  // Only for the help: the server reads its own options.
  app.add_subcommand("serve", "Let other machines use a backend")->callback([] {
    throw UsageError("write davit serve [OPTIONS]");
  });
  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      return app.exit(error);
    }
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    const std::string command = chosen.empty() ? "" : chosen.front()->get_name() + " ";
    throw UsageError(std::string(error.what()) + "; see davit " + command + "--help");
  }
  if (app.get_subcommands().empty()) throw UsageError("name a subcommand\n\n" + app.help());
  return status;
}

int Complain(const char* message, int status) {
  std::cerr << "davit: " << message << '\n';
  return status;
}

int Main(int count, char** words) {
  // A closed pipe or a file size limit is then a failed write, which is reported and cleaned up.
  // A program that exec starts would inherit that.
  if (!IsExec(count, words)) {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  }
  try {
    const int status = ParseAndRun(count, words);
    if (!std::cout.flush()) ThrowFileError("standard output", "cannot write it");
    return status;
  } catch (const CannotRun& error) {
    return Complain(error.what(), error.status());
  } catch (const UsageError& error) {
    return Complain(error.what(), kExitWrongCall);
  } catch (const std::bad_alloc&) {
    return Complain("out of host memory", kExitFailure);
  } catch (const std::exception& error) {
    return Complain(error.what(), kExitFailure);
  }
}

}  // namespace
}  // namespace davit::cli

int main(int count, char** words) { return davit::cli::Main(count, words); }
