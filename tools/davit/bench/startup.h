// How long a new process takes to get a pipeline, from the disk cache and without it.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_STARTUP_H_
#define DAVIT_TOOLS_DAVIT_BENCH_STARTUP_H_

#include <string>

#include "tools/davit/bench/measure.h"

namespace davit::cli {

// Starts this command again for each sample, with a cache folder of its own. `backend` is as for
// Backend::open.
Measurement CompareStartups(const std::string& name, const std::string& backend,
                            const Sampling& sampling);

// What each of those processes does. Prints its seconds, and the number of pipelines it compiled.
void RunStartupChild(const std::string& backend, const std::string& kernel_file);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_STARTUP_H_
