#include "hosts/vulkan_icd/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

// One write for each line, so that those of several processes do not mix.
void AppendToJournal(std::string line) {
  const char* path = secure_getenv("DAVIT_ICD_FINDINGS");
  if (path == nullptr || *path == '\0') return;
  line += '\n';
  const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  const ssize_t written = file < 0 ? -1 : write(file, line.data(), line.size());
  const int cause = written < 0 ? errno : ENOSPC;
  if (file >= 0) close(file);
  if (written == static_cast<ssize_t>(line.size())) return;
  throw Failure(VK_ERROR_INITIALIZATION_FAILED, std::string("DAVIT_ICD_FINDINGS: cannot write ") +
                                                    path + ": " +
                                                    std::generic_category().message(cause));
}

}  // namespace

void NoteDeviceOpened() { AppendToJournal(R"({"event":"device"})"); }

void NoteKernelRun() {
  static std::atomic<bool> noted = false;
  if (!noted.exchange(true)) AppendToJournal(R"({"event":"kernel"})");
}

void NoteFinding(const CheckFinding& finding) { AppendToJournal(finding.json); }

}  // namespace davit::icd
