#include "conformance/differential/campaign.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <future>
#include <mutex>
#include <ostream>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "conformance/differential/generator.h"
#include "conformance/differential/job.h"
#include "conformance/differential/kernel.h"
#include "conformance/differential/profile.h"
#include "conformance/differential/shrink.h"
#include "conformance/differential/worker.h"

namespace davit::differential {
namespace {

constexpr uint64_t kKernelsBetweenReports = 500;
// One fault tends to fail many kernels, and the first few show it.
constexpr uint64_t kFailuresToShrink = 8;

class Runner {
 public:
  Runner(const Campaign& campaign, std::ostream& out) : campaign_(campaign), out_(out) {}

  bool Finish() {
    Worker first(campaign_.pairing);
    Say(first.devices() + "\n" + Describe(first.profile()));
    std::vector<std::future<void>> others;
    for (uint64_t job = 1; job < std::min(campaign_.jobs, campaign_.count); ++job) {
      others.push_back(std::async(std::launch::async, [this] {
        Worker worker(campaign_.pairing);
        Drain(worker);
      }));
    }
    Drain(first);
    for (std::future<void>& other : others) other.get();
    Say(std::to_string(campaign_.count - failed_) + " agreed, " + std::to_string(failed_) +
        " failed");
    return failed_ == 0;
  }

 private:
  void Drain(Worker& worker) {
    for (uint64_t index = next_++; index < campaign_.count; index = next_++) {
      if (index > 0 && index % kKernelsBetweenReports == 0) {
        Say(std::to_string(index) + " of " + std::to_string(campaign_.count));
      }
      Kernel kernel = Generate(campaign_.first_seed + index, worker.profile());
      const Job job = JobFor(kernel);
      const Finding finding = worker.Check(job);
      if (finding.fault != Fault::kNone) {
        Investigate(std::move(kernel), finding, worker);
      } else if (campaign_.keep) {
        Write(kernel, finding, worker);
      }
    }
  }

  void Investigate(Kernel kernel, Finding finding, Worker& worker) {
    const std::string seed = "seed " + std::to_string(kernel.seed);
    // Before shrinking, in case the run is stopped.
    Say("FAILED " + seed + ": " + finding.where + ": " + finding.detail + "\n  in " +
        Write(kernel, finding, worker));
    // A cut that does not compile looks just like a kernel that the front end refuses.
    const bool invalid = finding.fault == Fault::kError && finding.where == kFrontEnd;
    if (++failed_ > kFailuresToShrink || invalid || campaign_.shrink_seconds == 0) return;
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::seconds(campaign_.shrink_seconds);
    kernel = Shrink(std::move(kernel), [&](const Job& job) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      Finding again = worker.Check(job);
      if (again.fault != finding.fault || again.where != finding.where) return false;
      finding = std::move(again);
      return true;
    });
    Write(kernel, finding, worker);
    const auto lines = std::ranges::count(JobFor(kernel).source, '\n');
    Say(seed + " has shrunk to " + std::to_string(lines) + " lines");
  }

  // Gives the file's path.
  std::string Write(const Kernel& kernel, const Finding& finding, const Worker& worker) const {
    const std::string seed = std::to_string(kernel.seed);
    std::string comment = "Generated from seed " + seed + " for " + Describe(worker.profile()) +
                          "\nThe expected values are those of " + campaign_.pairing.backends[0];
    if (finding.fault != Fault::kNone) comment += "\n" + finding.where + ": " + finding.detail;
    std::filesystem::create_directories(campaign_.folder);
    const std::filesystem::path path = campaign_.folder / ("seed_" + seed + ".amber");
    std::ofstream file(path);
    file << AmberCase(JobFor(kernel), comment, finding.results[0], finding.results[1]);
    if (!file.flush()) throw std::runtime_error("cannot write " + path.string());
    return path.string();
  }

  void Say(const std::string& line) {
    const std::scoped_lock lock(out_mutex_);
    out_ << line << '\n' << std::flush;
  }

  const Campaign& campaign_;
  std::mutex out_mutex_;
  std::ostream& out_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<uint64_t> failed_ = 0;
};

}  // namespace

bool Run(const Campaign& campaign, std::ostream& out) { return Runner(campaign, out).Finish(); }

}  // namespace davit::differential
