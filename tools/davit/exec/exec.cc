// davit exec

#include <array>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "tools/davit/commands.h"
#include "tools/davit/console.h"
#include "tools/davit/data/output_file.h"
#include "tools/davit/data/temporary_folder.h"
#include "tools/davit/exec/environment.h"
#include "tools/davit/exec/process.h"
#include "tools/davit/run/checking.h"

namespace davit::cli {
namespace {

// What the driver wrote, in all the program's processes. See hosts/vulkan_icd/work/finding_log.h.
struct Journal {
  bool opened = false;
  bool launched = false;
  bool lost = false;
  std::string findings;  // A line of JSON each.
  int fault_count = 0;
  std::map<std::string, int> faults_by_kind;
};

Journal ReadJournal(const std::string& path) {
  Journal journal;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    journal.opened |= line == R"({"event":"opened"})";
    journal.launched |= line == R"({"event":"launched"})";
    journal.lost |= line == R"({"event":"lost"})";
    absl::string_view kind = line;
    if (!absl::ConsumePrefix(&kind, R"({"kind":")")) continue;
    absl::StrAppend(&journal.findings, line, "\n");
    ++journal.fault_count;
    ++journal.faults_by_kind[std::string(kind.substr(0, kind.find('"')))];
  }
  return journal;
}

std::string VerdictOn(const Journal& journal, const std::string& program) {
  std::string verdict;
  if (journal.fault_count != 0) {
    verdict =
        absl::StrCat("the checker found ", journal.fault_count,
                     journal.fault_count == 1 ? " fault in " : " faults in ", program, " (",
                     absl::StrJoin(journal.faults_by_kind, ", ", absl::PairFormatter(": ")), ")");
  } else if (journal.launched) {
    verdict = "the checker found no fault in " + program;
  } else {
    verdict =
        absl::StrCat("nothing was checked: ", program,
                     journal.opened ? " ran no kernel" : " never opened a Vulkan device",
                     ". A program may pass over a device that is a CPU unless told to use it");
  }
  if (journal.lost) verdict += "; the device was lost, so later work was not checked";
  return verdict;
}

}  // namespace

int ExecCommand(const ExecArguments& arguments) {
  const std::optional<CheckOptions> check = ParseCheckOptions(arguments);
  SelectVulkanDriver(arguments.claim_graphics);
  SelectDriverBackend(arguments.backend, check);
  if (!check && !InheritsUnwatchedChecks()) BecomeProgram(arguments.words);

  std::optional<OutputFile> report;
  if (arguments.findings) report.emplace(*arguments.findings);
  int status = 0;
  Journal journal;
  {
    const TemporaryFolder folder;
    SelectDriverChecks(check.value_or(CheckOptions()), folder.PathOf("journal"));
    status = SuperviseProgram(arguments.words);
    journal = ReadJournal(folder.PathOf("journal"));
  }
  PrintNote(VerdictOn(journal, arguments.words.front()));
  if (report)
    OutputFile::WriteAll(std::array{OutputFile::Contents{&*report, journal.findings, {}}});
  const int own_status = EndAsProgramDid(status);
  return own_status == 0 && (journal.fault_count != 0 || journal.lost) ? 1 : own_status;
}

}  // namespace davit::cli
