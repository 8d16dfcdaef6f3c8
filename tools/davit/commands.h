// The subcommands, with their arguments as they were typed. Each throws if it fails; see errors.h.

#ifndef DAVIT_TOOLS_DAVIT_COMMANDS_H_
#define DAVIT_TOOLS_DAVIT_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

namespace davit::cli {

struct KernelArguments {
  std::string path;
  std::string entry;
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> constants;
  std::vector<std::string> nvrtc_options;
  std::vector<std::string> links;
  std::optional<std::string> block;
  bool unchecked = false;
  bool fast_math = false;
  bool pure = false;
};

struct DevicesArguments {
  bool verbose = false;
  bool budget = false;
  bool json = false;
};

struct PlanArguments {
  KernelArguments kernel;
  bool json = false;
};

struct CompileArguments {
  KernelArguments kernel;
  std::string backend;
  std::string architecture;
  std::string emit;
  std::optional<std::string> output;
  bool report = false;
  bool json = false;
  std::optional<std::string> shared;
  std::vector<std::string> allowed;
  std::vector<std::string> warned;
  std::vector<std::string> denied;
};

struct CheckArguments {
  bool check = false;
  std::vector<std::string> ignored_kinds;
  std::optional<std::string> steps;
  std::optional<std::string> findings;
};

struct RunArguments : CheckArguments {
  KernelArguments kernel;
  std::string backend;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> sizes;
  std::vector<std::string> types;
  std::vector<std::string> parameters;
  std::optional<std::string> shared;
  std::optional<std::string> count;
  std::optional<std::string> grid;
  std::optional<std::string> rounds;
  std::optional<std::string> changed;
  std::vector<std::string> feedback;
  bool cooperative = false;
  std::string repeat = "1";
  std::string output_cache = "auto";
  bool stats = false;
};

struct ExecArguments : CheckArguments {
  std::string backend;
  bool claim_graphics = false;
  std::vector<std::string> words;  // The program and its arguments.
};

struct TuneArguments {
  RunArguments run;  // Its --grid and --shared are formulas.
  std::vector<std::string> constants;
  std::vector<std::string> macros;
  std::vector<std::string> blocks;
  std::vector<std::string> ignored;
  std::string tolerance = "0";
  std::string budget = "60";
  bool json = false;
};

struct BenchArguments {
  std::string backend;
  std::vector<std::string> names;
  bool json = false;
  bool quick = false;
  std::optional<std::string> chart;
  std::vector<std::string> compile_child;  // The kernels, in a process that `compile` started.
  std::string first_result_child;          // The kernel, in one that `first-result` started.
  std::string startup_child;  // The kernel's file, in a process that `pipeline-disk` started.
};

void DevicesCommand(const DevicesArguments& arguments);
void PlanCommand(const PlanArguments& arguments);
void CompileCommand(const CompileArguments& arguments);
void RunCommand(const RunArguments& arguments);
int ExecCommand(const ExecArguments& arguments);  // Gives the exit status.
void TuneCommand(const TuneArguments& arguments);
void BenchCommand(const BenchArguments& arguments);
[[noreturn]] void ServeCommand(std::vector<std::string> words);  // Those after `serve`.

// Each benchmark's name and what it measures, a line each.
std::string DescribeBenchmarks();

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_COMMANDS_H_
