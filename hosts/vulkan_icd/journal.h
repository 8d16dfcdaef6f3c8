// What `davit exec --check` learns of the program that it runs: a line of JSON for each event,
// appended to the file that $DAVIT_ICD_FINDINGS names. Without the variable these do nothing.

#ifndef DAVIT_HOSTS_VULKAN_ICD_JOURNAL_H_
#define DAVIT_HOSTS_VULKAN_ICD_JOURNAL_H_

#include "davit/check.hpp"

namespace davit::icd {

// Fails if the file cannot be written, since findings would then be lost.
void NoteDeviceOpened();
// Only the first call in a process writes.
void NoteKernelRun();
void NoteFinding(const CheckFinding& finding);

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_JOURNAL_H_
