// davit cache. Each throws if it fails; see errors.h.

#ifndef DAVIT_TOOLS_DAVIT_CACHE_H_
#define DAVIT_TOOLS_DAVIT_CACHE_H_

#include <string>
#include <vector>

#include "tools/davit/commands.h"

namespace davit::cli {

struct CacheArguments {
  bool json = false;
  std::vector<std::string> paths;
  KernelArguments kernel;  // The options for each of `paths`.
  std::string backend;
  std::string architecture;
};

void ShowCacheCommand(const CacheArguments& arguments);
void ClearCacheCommand();
void WarmCacheCommand(const CacheArguments& arguments);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_CACHE_H_
