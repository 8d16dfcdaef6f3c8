// run-if-present (device BACKEND | folder PATH) PROGRAM ARGUMENT...
//
// Runs the program, or tells Meson that the test is skipped when what it needs is absent. A backend
// that fails for any reason but a missing driver or device is left for the program to report.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string>

#include "davit/davit.hpp"

namespace {

constexpr int kSkipped = 77;

std::string WhyAbsent(const std::string& kind, const std::string& name) {
  if (kind == "folder") return std::filesystem::is_directory(name) ? "" : "there is no " + name;
  try {
    davit::Backend::open(name).device_count();
  } catch (const davit::Error& error) {
    if (error.code() == davit::Code::kUnavailable) return error.what();
  }
  return "";
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  if (count < 4) return 2;
  if (const std::string reason = WhyAbsent(arguments[1], arguments[2]); !reason.empty()) {
    std::cout << "skipped: " << reason << '\n';
    return kSkipped;
  }
  execv(arguments[3], arguments + 3);
  std::perror(arguments[3]);
  return 1;
}
