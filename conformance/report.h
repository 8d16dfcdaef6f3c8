// Prints outcomes as they come, and their totals.

#ifndef DAVIT_CONFORMANCE_REPORT_H_
#define DAVIT_CONFORMANCE_REPORT_H_

#include <array>
#include <ostream>
#include <string>
#include <vector>

#include "conformance/outcome.h"

namespace davit::conformance {

class Report {
 public:
  explicit Report(std::ostream& out) : out_(out) {}

  // The name goes out at once, so that a backend which hangs or crashes shows where.
  void Begin(const std::string& name);
  void End(const Outcome& outcome);
  void Fail(const std::string& name, const std::string& reason);

  bool empty() const { return counts_ == std::array<int, 3>{}; }
  bool failed() const { return !failures_.empty(); }
  // Prints the last line, and gives the exit status.
  int Finish();

 private:
  std::ostream& out_;
  std::string name_;
  std::array<int, 3> counts_{};  // By Verdict.
  std::vector<std::string> failures_;
};

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_REPORT_H_
