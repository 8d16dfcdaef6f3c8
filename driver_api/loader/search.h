// Where plugins are looked for: beside libdavit, then on DAVIT_PLUGIN_PATH, and nowhere else.

#ifndef DAVIT_DRIVER_API_LOADER_SEARCH_H_
#define DAVIT_DRIVER_API_LOADER_SEARCH_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace davit::driver {

// Letters, digits, '_' and '-'.
bool IsBackendName(absl::string_view name);

// Gives an absolute path.
absl::StatusOr<std::string> FindPlugin(absl::string_view name);

// For each name, the path that FindPlugin gives.
std::map<std::string, std::string> ListPlugins();

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LOADER_SEARCH_H_
