// The kernel benchmark's results as text.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_SPEED_TABLE_H_
#define DAVIT_TOOLS_DAVIT_BENCH_SPEED_TABLE_H_

#include "tools/davit/bench/speed/results.h"

namespace davit::cli {

void PrintSpeedReport(const SpeedReport& report);
void PrintCompileReport(const CompileReport& report);
void PrintFirstResultReport(const FirstResultReport& report);

// Says once for each reason which columns are absent, on standard error.
void NoteAbsences(const SpeedReport& report);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_SPEED_TABLE_H_
