// Loading a plugin and checking its table.

#ifndef DAVIT_DRIVER_API_LOADER_LIBRARY_H_
#define DAVIT_DRIVER_API_LOADER_LIBRARY_H_

#include <string>

#include "absl/status/statusor.h"
#include "davit/abi.h"

namespace davit::driver {

// Gives the table at this build's size: the required functions are there, and an optional one may
// be null. `path` is absolute. A plugin is never unloaded.
absl::StatusOr<DavitApi> LoadPlugin(const std::string& path);

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LOADER_LIBRARY_H_
