// Tells the user, and `davit exec`, what the checker has found.

#ifndef DAVIT_HOSTS_VULKAN_ICD_WORK_FINDING_LOG_H_
#define DAVIT_HOSTS_VULKAN_ICD_WORK_FINDING_LOG_H_

#include <fstream>
#include <set>
#include <string>
#include <string_view>

#include "davit/check.hpp"

namespace davit::icd {

// Prints findings on standard error. If $DAVIT_ICD_FINDINGS names a file, it appends a line of JSON
// to it for each, and for each of the events "opened", "launched" and "lost".
class FindingLog {
 public:
  FindingLog();

  // Passes over a fault that it has reported before.
  void Report(const CheckFinding& finding);
  void NoteLaunch();
  void NoteLoss();

 private:
  void Append(std::string_view json);

  std::string path_;
  std::ofstream file_;
  std::set<std::string> reported_;
  bool has_launched_ = false;
};

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_WORK_FINDING_LOG_H_
