// Checks that each of llama.cpp's kernels compiles, or is refused by name. Needs no GPU.

#include <algorithm>
#include <atomic>
#include <cctype>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <iostream>
#include <map>
#include <optional>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "conformance/corpus/expectation.h"
#include "conformance/corpus/library.h"
#include "conformance/tests/ptxas.h"
#include "davit/davit.hpp"

namespace davit::corpus {
namespace {

constexpr std::string_view kUsage = R"(usage: check-corpus LIBRARY PTXAS [OPTION]...
  --all             every module, in place of a sample
  --sample=N        N modules (default 48), of which a fifth must be refused
  --seed=N          chooses the sample (default 1)
  --only=TEXT       among the modules whose names hold TEXT
  --jobs=N          threads (default: one for each core)
  --arch=NAME       (default sm_90)
  --ptxas-level=N   ptxas's optimisation level (default 3)
)";

struct Settings {
  std::string library;
  std::string ptxas;
  std::map<std::string, std::string> texts = {{"--arch", "sm_90"}, {"--only", ""}};
  std::map<std::string, uint32_t> numbers = {{"--jobs", std::thread::hardware_concurrency()},
                                             {"--ptxas-level", 3},
                                             {"--sample", 48},
                                             {"--seed", 1}};
  bool all = false;
};

std::optional<Settings> ParseSettings(const std::vector<std::string>& words) {
  if (words.size() < 2) return std::nullopt;
  Settings settings = {.library = words[0], .ptxas = words[1]};
  for (size_t i = 2; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    const std::string value = words[i].substr(std::min(name.size() + 1, words[i].size()));
    if (words[i] == "--all") {
      settings.all = true;
    } else if (settings.texts.contains(name) && !value.empty()) {
      settings.texts[name] = value;
    } else if (!settings.numbers.contains(name) ||
               !absl::SimpleAtoi(value, &settings.numbers[name])) {
      return std::nullopt;
    }
  }
  return settings;
}

// Two thirds of the modules are variants of the matrix product, so families take turns.
std::vector<Module> TakeSample(std::vector<Module> modules, uint32_t count, uint32_t seed) {
  std::mt19937 random(seed);
  // Not std::shuffle, whose order differs between standard libraries.
  for (size_t left = modules.size(); left > 1; --left)
    std::swap(modules[left - 1], modules[random() % left]);
  const auto family_of = [](const Module& module) -> size_t {
    if (!UnsupportedExtensionsOf(module).empty()) return 0;
    if (UsesMatrices(module)) return 4;
    if (module.name.starts_with("matmul_")) return 1;
    return module.name.starts_with("mul_mat_vec_") ? 2 : 3;
  };
  std::map<size_t, size_t> taken;
  std::multimap<size_t, Module*> turns;
  for (Module& module : modules) turns.emplace(taken[family_of(module)]++, &module);
  std::vector<Module> sample;
  for (const auto& [turn, module] : turns) {
    if (sample.size() < count) sample.push_back(std::move(*module));
  }
  return sample;
}

struct Finding {
  bool refused = false;
  std::string failure;
  double davit_seconds = 0;
  double ptxas_seconds = 0;
};

void AddTimeOf(const std::function<void()>& work, double& seconds) {
  const auto start = std::chrono::steady_clock::now();
  work();
  seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class ModuleChecker {
 public:
  explicit ModuleChecker(const Settings& settings)
      : ptxas_(settings.ptxas, settings.texts.at("--arch"),
               static_cast<int>(settings.numbers.at("--ptxas-level"))) {}

  Finding Check(const Module& module) {
    const std::vector<std::string> unsupported = UnsupportedExtensionsOf(module);
    Finding finding = {.refused = !unsupported.empty()};
    try {
      // Under one name, so that failures can be counted by their messages.
      const Program program = Program::from_spirv(module.words, "module");
      if (finding.refused) {
        ExpectRefusal([&] { null_.create_pipeline(program); }, unsupported);
        ExpectRefusal([&] { cuda_.compile(program, {"ptx", ptxas_.architecture()}); }, unsupported);
      } else {
        CompileEachWay(program, RealisticValuesFor(module), finding);
      }
    } catch (const Error& error) {
      if (!IsRefusal(error, unsupported)) finding.failure = error.what();
    } catch (const std::exception& error) {
      finding.failure = error.what();
    }
    return finding;
  }

 private:
  static bool IsRefusal(const Error& error, const std::vector<std::string>& unsupported) {
    return error.code() == Code::kUnimplemented && NamesOneOf(error.what(), unsupported);
  }

  static void ExpectRefusal(const std::function<void()>& compile,
                            const std::vector<std::string>& unsupported) {
    try {
      compile();
    } catch (const Error& error) {
      if (IsRefusal(error, unsupported)) return;
      throw;
    }
    throw std::runtime_error("compiled, though it needs " + unsupported[0]);
  }

  void CompileEachWay(const Program& program, const std::map<uint32_t, uint32_t>& values,
                      Finding& finding) {
    PipelineOptions realistic;
    for (const auto& [id, value] : values) realistic.constants.emplace_back(id, value);
    Compile(program, realistic, finding);
    checking_.create_pipeline(program, realistic);
    try {
      if (!values.empty()) Compile(program, {}, finding);
    } catch (const std::exception& error) {
      throw std::runtime_error(std::string("with default values: ") + error.what());
    }
  }

  void Compile(const Program& program, const PipelineOptions& options, Finding& finding) {
    std::string ptx;
    const auto compile = [&] {
      null_.create_pipeline(program, options);
      ptx = cuda_.compile(program, {"ptx", ptxas_.architecture()}, options);
    };
    AddTimeOf(compile, finding.davit_seconds);
    AddTimeOf([&] { ptxas_.Assemble(ptx); }, finding.ptxas_seconds);
  }

  const Device null_ = Device::open("null");
  const Device checking_ = Device::open("null", {.check = CheckOptions{}});
  const Backend cuda_ = Backend::open("cuda");
  conformance::Ptxas ptxas_;
};

std::vector<Finding> CheckAll(const std::vector<Module>& modules, const Settings& settings) {
  std::vector<Finding> findings(modules.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    ModuleChecker checker(settings);
    for (size_t i = next++; i < modules.size(); i = next++) {
      if (i % 100 == 99) std::cerr << absl::StrFormat("%d of %d\n", i + 1, modules.size());
      findings[i] = checker.Check(modules[i]);
    }
  };
  std::vector<std::future<void>> jobs(std::max(settings.numbers.at("--jobs"), 1U));
  for (std::future<void>& job : jobs) job = std::async(std::launch::async, work);
  for (std::future<void>& job : jobs) job.get();
  return findings;
}

void PrintSlowest(const char* who, double Finding::* seconds, const std::vector<Module>& modules,
                  const std::vector<Finding>& findings) {
  std::multimap<double, std::string, std::greater<>> ranked;
  double total = 0;
  for (size_t i = 0; i < modules.size(); ++i) {
    ranked.emplace(findings[i].*seconds, modules[i].name);
    total += findings[i].*seconds;
  }
  absl::PrintF("%s took %.1f s, and longest on:\n", who, total);
  for (int shown = 0; const auto& [time, name] : ranked) {
    if (shown++ < 5) absl::PrintF("  %6.2f s  %s\n", time, name);
  }
}

// Without ids, lines and paths, which differ between modules that fail for one reason.
std::string KindOf(const std::string& failure) {
  std::string kind = failure.substr(0, 300);
  if (const size_t cause = kind.find("; error"); cause != std::string::npos) kind.erase(0, cause);
  std::erase_if(kind, [](unsigned char each) { return std::isdigit(each) != 0; });
  return kind.substr(0, 80);
}

int Summarize(const std::vector<Module>& modules, const std::vector<Finding>& findings) {
  PrintSlowest("Davit", &Finding::davit_seconds, modules, findings);
  PrintSlowest("ptxas", &Finding::ptxas_seconds, modules, findings);
  std::map<std::string, std::vector<size_t>> failures;
  size_t compiled = 0;
  size_t refused = 0;
  for (size_t i = 0; i < modules.size(); ++i) {
    if (findings[i].failure.empty()) {
      ++(findings[i].refused ? refused : compiled);
    } else {
      failures[KindOf(findings[i].failure)].push_back(i);
    }
  }
  for (const auto& [kind, members] : failures) {
    absl::PrintF("FAILED in %d, such as %s:\n    %s\n", members.size(), modules[members[0]].name,
                 absl::StrReplaceAll(findings[members[0]].failure, {{"\n", "\n    "}}));
  }
  absl::PrintF("%d compiled and %d were refused by name.\n%d passed, %d failed, 0 skipped\n",
               compiled, refused, compiled + refused, modules.size() - compiled - refused);
  return failures.empty() ? 0 : 1;
}

int Run(const Settings& settings) {
  std::vector<Module> modules = ModulesIn(settings.library);
  std::erase_if(modules, [&](const Module& module) {
    return module.name.find(settings.texts.at("--only")) == std::string::npos;
  });
  if (!settings.all) {
    modules = TakeSample(std::move(modules), settings.numbers.at("--sample"),
                         settings.numbers.at("--seed"));
  }
  if (modules.empty()) throw std::runtime_error(settings.library + ": no module was chosen");
  return Summarize(modules, CheckAll(modules, settings));
}

}  // namespace
}  // namespace davit::corpus

int main(int count, char** arguments) {
  try {
    const auto settings = davit::corpus::ParseSettings({arguments + 1, arguments + count});
    if (settings) return davit::corpus::Run(*settings);
    std::cerr << davit::corpus::kUsage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
