// New processes of this command, for what a process can measure only once.

#ifndef DAVIT_TOOLS_DAVIT_BENCH_CHILD_H_
#define DAVIT_TOOLS_DAVIT_BENCH_CHILD_H_

#include <string>
#include <vector>

#include "tools/davit/data/temporary_folder.h"

namespace davit::cli {

struct ChildCall {
  std::vector<std::string> arguments;  // Those after "davit bench".
  std::string backend;                 // As for Backend::open.
  std::string cache_folder = "off";    // Davit's. The drivers' disk caches are always off.
};

// Gives its standard output, which passes through `folder`. Throws if it fails.
std::string RunChild(const ChildCall& call, const TemporaryFolder& folder);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_BENCH_CHILD_H_
