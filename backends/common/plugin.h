// Makes a plugin of a Backend:
//
//   const DavitApi* davit_plugin() { return davit::backend::PluginApi<davit::cuda::OpenBackend>();
//   }
//
// Link it with `plugin_kwargs` from meson.build.

#ifndef DAVIT_BACKENDS_COMMON_PLUGIN_H_
#define DAVIT_BACKENDS_COMMON_PLUGIN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "backends/common/backend.h"
#include "davit/abi.h"

namespace davit::backend {

// Touches no driver. Refuses an address that it has no use for.
using BackendFactory = absl::StatusOr<std::unique_ptr<Backend>> (*)(absl::string_view address);

namespace internal {
DavitError* OpenBackend(BackendFactory factory, const char* address, DavitBackend* backend);
DavitApi MakeApi(decltype(DavitApi::backend_open) open);
}  // namespace internal

template <BackendFactory kFactory>
const DavitApi* PluginApi() {
  static const DavitApi api = internal::MakeApi([](const char* address, DavitBackend* backend) {
    return internal::OpenBackend(kFactory, address, backend);
  });
  return &api;
}

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_PLUGIN_H_
