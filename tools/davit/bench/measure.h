// Times Davit against a baseline.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_MEASURE_H_
#define DAVIT_TOOLS_DAVIT_BENCH_MEASURE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tools/davit/bench/workload.h"

namespace davit::cli {

// One way to do a workload, set up and ready to run.
class Contender {
 public:
  explicit Contender(std::string name) : name_(std::move(name)) {}
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  const std::string& name() const { return name_; }

  // Does the work `repeats` times, and returns when all of it has ended. This is what is timed.
  virtual void Run(uint32_t repeats) = 0;
  // What the last run produced.
  virtual Workload::Words ReadOutput() = 0;

 private:
  std::string name_;
};

// Davit's time is at most `time_ratio` times the baseline's, plus `plus_seconds`.
struct Target {
  double time_ratio = 0;
  double plus_seconds = 0;
};

struct Measurement {
  // Empty without a target or a baseline.
  std::optional<bool> MeetsTarget() const;

  std::string name;
  std::string work;
  std::string baseline;
  Amount amount;
  uint32_t samples = 0;
  // Medians, for doing the work once.
  double seconds = 0;
  std::optional<double> baseline_seconds;
  std::optional<Target> target;
  std::string missing{};  // Why there is no baseline, where that is known.
};

// A row that gave no figure.
struct FailedRow {
  std::string name;
  std::string reason;
};

// Runs `row`. If that throws, says so on standard error, and adds it to `failures`.
void NoteFailure(const std::string& name, std::vector<FailedRow>& failures,
                 const std::function<void()>& row);

struct Sampling {
  // One short sample, which checks the results and little more.
  bool quick = false;
  // For work whose cost comes in bursts, which the median of shorter samples would leave out.
  uint32_t fewest_repeats = 1;
};

double Median(std::vector<double> values);

// Warms both up, times them by turns on the host's clock with the same number of repeats, and
// throws if either's output is wrong. A null `baseline` is reported as missing.
Measurement Compare(const std::string& name, const Workload& workload, Contender& davit,
                    Contender* baseline, const Sampling& sampling = {});

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_MEASURE_H_
