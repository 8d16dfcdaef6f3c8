// davit-conformance: checks a backend against Davit's contracts, or runs AmberScript cases on it.

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "conformance/amber/runner.h"
#include "conformance/amber/tokens.h"
#include "conformance/case_files.h"
#include "conformance/report.h"
#include "conformance/suite.h"
#include "conformance/sweep/precision.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

constexpr int kWrongCall = 2;

constexpr std::string_view kUsage =
    R"(usage: davit-conformance --backend B [--check] [--indirect] [FILE.amber | FOLDER]...

Runs Davit's own suite on a backend, or else the AmberScript cases given.

  --backend B            a name (cuda, cuda:1, null) or a plugin's path; else $DAVIT_BACKEND
  --check                fail what has a fault, such as a race; as with DAVIT_CHECK=1
  --indirect             run the given cases with their grids read from a buffer
  --samples=N            operands for each function in Sweeps/Precision; 768 unless given
  --gtest_filter=NAMES   run part of the suite, such as 'Queues.*:cases/defined.*'
  --gtest_list_tests     list the suite's tests
  --help, --version

Exit status: 0 if nothing failed, 1 if something did, 2 for a wrong call.
)";

struct Call {
  std::string backend;
  std::vector<std::filesystem::path> paths;
  bool checks = false;
  amber::Launching launching = amber::Launching::kDirect;
  std::vector<char*> test_arguments;  // For GoogleTest, after the program's name.
  std::string answer;                 // To print, in place of running anything.
};

size_t ReadSampleCount(const std::string& text) {
  uint32_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || *end != '\0' || count < 512) {
    throw std::invalid_argument("--samples needs a whole number from 512 to 4294967295");
  }
  return count;
}

// Throws std::invalid_argument.
Call ReadCall(std::span<char*> arguments) {
  Call call{.test_arguments = {arguments[0]}};
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    if (argument == "--help" || argument == "-h") return {.answer = std::string(kUsage)};
    if (argument == "--version") return {.answer = std::string(version()) + "\n"};
    if (argument == "--backend" || argument.starts_with("--backend=")) {
      const size_t equals = argument.find('=');
      if (equals != std::string::npos) call.backend = argument.substr(equals + 1);
      if (equals == std::string::npos) call.backend = ++i < arguments.size() ? arguments[i] : "";
      if (call.backend.empty()) throw std::invalid_argument("--backend needs a name or a path");
    } else if (argument == "--check") {
      call.checks = true;
    } else if (argument == "--indirect") {
      call.launching = amber::Launching::kIndirect;
    } else if (argument.starts_with("--samples=")) {
      sweep::PrecisionSamples() = ReadSampleCount(argument.substr(argument.find('=') + 1));
    } else if (argument.starts_with("--gtest_")) {
      call.test_arguments.push_back(arguments[i]);
    } else if (argument.starts_with('-')) {
      throw std::invalid_argument("there is no option " + argument);
    } else {
      call.paths.emplace_back(argument);
    }
  }
  if (!call.paths.empty() && call.test_arguments.size() > 1) {
    throw std::invalid_argument("the --gtest_ options are for the suite, not for given cases");
  }
  if (call.paths.empty() && call.launching == amber::Launching::kIndirect) {
    throw std::invalid_argument("--indirect is for given cases; the suite runs its own both ways");
  }
  return call;
}

void InitializeTests(std::vector<char*> arguments) {
  auto count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  testing::InitGoogleTest(&count, arguments.data());
  if (count > 1) throw std::invalid_argument("there is no option " + std::string(arguments[1]));
}

void RunCases(const Backend& backend, const std::filesystem::path& path, amber::Launching launching,
              Report& report) {
  const auto counting_errors = [&](const std::filesystem::path& name, const auto& action) {
    try {
      action();
    } catch (const std::runtime_error& error) {
      report.Fail(name.string(), error.what());
    }
  };
  counting_errors(path, [&] {
    for (const std::filesystem::path& file : CasesAt(path)) {
      counting_errors(file, [&] {
        const std::string text = amber::ReadFile(file);
        const bool defined = IsUnderDefined(std::filesystem::absolute(file));
        report.Begin(file.string());
        report.End(amber::RunCase(backend, file.string(), text, defined, launching));
      });
    }
  });
}

int Execute(const Call& call) {
  // Every run then tests the compiler, and leaves the user's cache alone.
  setenv("DAVIT_CACHE_DIR", "off", /*replace=*/1);
  if (call.checks) setenv("DAVIT_CHECK", "1", /*replace=*/1);
  Report report(std::cout);
  if (call.paths.empty()) InitializeTests(call.test_arguments);
  if (GTEST_FLAG_GET(list_tests)) {
    RunSuite(call.backend, report);
    return 0;
  }
  // Held throughout, so that a driver is not shut down and started again between tests.
  std::optional<Device> device;
  try {
    device.emplace(Device::open(call.backend));
  } catch (const Error& error) {
    report.Fail("opening the backend", error.what());
    return report.Finish();
  }
  const BackendInfo& info = device->backend().info();
  std::cout << info.name << " " << info.version << " on " << device->info().name << ", from "
            << info.path << (info.choice.empty() ? "" : "\n") << info.choice << "\n\n";
  if (call.paths.empty()) RunSuite(call.backend, report);
  for (const std::filesystem::path& path : call.paths) {
    RunCases(device->backend(), path, call.launching, report);
  }
  if (report.empty()) throw std::invalid_argument("no test matches the filter");
  return report.Finish();
}

}  // namespace
}  // namespace davit::conformance

int main(int count, char** arguments) {
  using namespace davit::conformance;  // NOLINT(google-build-using-namespace)
  try {
    const Call call = ReadCall({arguments, static_cast<size_t>(count)});
    std::cout << call.answer;
    return call.answer.empty() ? Execute(call) : 0;
  } catch (const std::invalid_argument& error) {
    std::cerr << "davit-conformance: " << error.what() << "\n\n" << kUsage;
    return kWrongCall;
  } catch (const std::exception& error) {
    std::cerr << "davit-conformance: " << error.what() << '\n';
    return 1;
  }
}
