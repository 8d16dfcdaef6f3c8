// Kernels with seeded faults, in kernels/, and the findings that their comments ask for.
//
//   // CASE NAME [grid=X,Y] [block=X,Y] [shared=BYTES] [budget=STEPS]
//
// starts a case, which by default has two workgroups of 64. In native code NAME is the kernel. Any
// other case is the text above the file's first case, and then its own.
//
//   // EXPECT KIND ACTION [SPACE VARIABLE[INDEX]] [by INVOCATION...]
//
// is one site of the case's only finding, on the next line of code. An INVOCATION is a number or a
// range such as 4..7, counted through the workgroups in order. INDEX is a number, a range, `*` for
// any, or a sum of numbers and the site's own `id` or `thread`, its number within the workgroup.
//
//   // SAYS WORD
//
// is a word that the finding's message must have.
//
// With MENDED true, a case has no fault. Neither has one that expects nothing.

#ifndef DAVIT_CONFORMANCE_FAULTS_SEEDED_H_
#define DAVIT_CONFORMANCE_FAULTS_SEEDED_H_

#include <cstdint>
#include <string>
#include <vector>

#include "conformance/embedded.h"
#include "davit/davit.hpp"

namespace davit::conformance {

struct ExpectedSite {
  uint32_t line = 0;
  std::string code;  // That line's.
  std::string kind;
  std::string action;
  std::string space;
  std::string variable;
  std::string index;                     // Empty for a scalar.
  std::vector<std::string> invocations;  // Empty for any.
};

struct SeededCase {
  std::string file;  // Without its folder.
  std::string name;
  std::string source;  // Each line is where the file has it.
  bool is_native = false;
  Extent<uint32_t> grid = {2};
  Extent<uint32_t> block = {64};
  uint32_t shared_bytes = 0;
  uint32_t step_budget = 0;
  std::vector<ExpectedSite> sites;
  std::string word;  // Of its finding's message. Empty for any.
};

// Throws std::logic_error for a comment that it cannot read.
std::vector<SeededCase> SeededCasesIn(const EmbeddedFile& file);

// How a finding differs from what the case expects. Empty if it does not.
std::string Mismatch(const SeededCase& seeded, const CheckFinding& finding);

// Adds the test "faults/FILE.NAME" for each case.
void RegisterSeededFaults();

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_FAULTS_SEEDED_H_
