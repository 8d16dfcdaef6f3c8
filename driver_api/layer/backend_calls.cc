#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "base/abi_bridge.h"
#include "base/status.h"
#include "davit/abi.h"
#include "driver_api/descriptor.h"
#include "driver_api/layer/calls.h"
#include "driver_api/layer/check_request.h"
#include "driver_api/layer/handles.h"
#include "driver_api/layer/objects.h"
#include "driver_api/loader/library.h"
#include "driver_api/loader/request.h"

namespace davit::driver {
namespace {

using OpenedBackend = absl::StatusOr<std::unique_ptr<Backend>>;

OpenedBackend OpenNamed(absl::string_view text) {
  DAVIT_ASSIGN_OR_RETURN(const BackendRequest request, ResolveBackend(text));
  DAVIT_ASSIGN_OR_RETURN(const DavitApi table, LoadPlugin(request.path));
  auto backend = std::make_unique<Backend>(table);
  DAVIT_RETURN_IF_ERROR(
      TakeError(table.backend_open(request.address.c_str(), backend->inner.receive())));
  DavitBackendInfo info = {.size = sizeof(DavitBackendInfo)};
  DAVIT_RETURN_IF_ERROR(TakeError(table.backend_info(backend->inner.get(), &info)));
  backend->name = std::string(OrEmpty(info.name).empty() ? text : info.name);
  backend->version = std::string(OrEmpty(info.version));
  backend->path = request.path;
  backend->default_device = request.ordinal.value_or(info.default_device);
  return backend;
}

// Unlike opening by name, this has to ask the driver.
OpenedBackend OpenIfWorking(absl::string_view name) {
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, OpenNamed(name));
  DAVIT_ASSIGN_OR_RETURN(const DavitDeviceInfo* device,
                         backend->DescribeDevice(DAVIT_DEFAULT_DEVICE));
  backend->choice = absl::StrCat(name, " works, on ", device->name);
  return backend;
}

OpenedBackend OpenChecker(const char* reason) {
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend, OpenNamed("null"));
  backend->choice = reason;
  return backend;
}

OpenedBackend OpenBest() {
  DAVIT_ASSIGN_OR_RETURN(const bool checks, EnvironmentAsksToCheck());
  if (checks) return OpenChecker("DAVIT_CHECK=1 asks for its checker");
  OpenedBackend cuda = OpenIfWorking("cuda");
  if (cuda.ok()) return cuda;
  OpenedBackend null = OpenIfWorking("null");
  if (!null.ok()) {
    return absl::UnavailableError(absl::StrCat("auto: no backend works.\n", cuda.status().message(),
                                               "\n", null.status().message()));
  }
  (*null)->choice = absl::IsNotFound(cuda.status())
                        ? "the cuda backend is not installed"
                        : absl::StrCat("cuda does not work: ", cuda.status().message());
  return null;
}

OpenedBackend OpenByText(absl::string_view text) {
  if (text.empty() || text == "auto") return OpenBest();
  if (text != "auto:check") return OpenNamed(text);
  DAVIT_ASSIGN_OR_RETURN(std::unique_ptr<Backend> backend,
                         OpenChecker("its checker was asked for"));
  backend->checks = true;
  return backend;
}

}  // namespace

absl::Status OpenBackend(const char* address, DavitBackend* result) {
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`backend`"));
  const bool by_environment = OrEmpty(address).empty();
  // secure_getenv, because this can name a library to load.
  const std::string text(OrEmpty(by_environment ? secure_getenv("DAVIT_BACKEND") : address));
  OpenedBackend backend = OpenByText(text);
  if (!backend.ok())
    return At(by_environment && !text.empty() ? "DAVIT_BACKEND" : "", backend.status());
  return Publish(*std::move(backend), result);
}

absl::Status CloseBackend(DavitBackend handle) { return Handles::Close(Kind::kBackend, handle); }

absl::Status GetBackendInfo(DavitBackend handle, DavitBackendInfo* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitBackendInfo"));
  WriteDescriptor<DavitBackendInfo>({.default_device = backend->default_device,
                                     .name = backend->name.c_str(),
                                     .version = backend->version.c_str(),
                                     .path = backend->path.c_str(),
                                     .choice = backend->choice.c_str()},
                                    result);
  return absl::OkStatus();
}

// Only extensions that libdavit wraps are offered: the plugin would not know a host's handles.
absl::Status GetExtension(DavitBackend handle, const char* name, const void** result) {
  static constexpr DavitCompileExtension kCompile = {.size = sizeof(DavitCompileExtension),
                                                     .compile = Exported<CompileOffline>::Call,
                                                     .warm = Exported<WarmCache>::Call,
                                                     .report = Exported<MakeReport>::Call};
  DAVIT_ACQUIRE(Backend, backend, handle);
  DAVIT_RETURN_IF_ERROR(CheckGiven(name, "the extension's name"));
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`extension`"));
  const void* table = nullptr;
  if (backend->plugin.get_extension != nullptr && OrEmpty(name) == DAVIT_EXTENSION_COMPILE) {
    DAVIT_RETURN_IF_ERROR(
        TakeError(backend->plugin.get_extension(backend->inner.get(), name, &table)));
  }
  *result = table == nullptr ? nullptr : &kCompile;
  return absl::OkStatus();
}

absl::Status GetDeviceCount(DavitBackend handle, uint32_t* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DAVIT_RETURN_IF_ERROR(CheckGiven(result, "`count`"));
  DAVIT_ASSIGN_OR_RETURN(*result, backend->CountDevices());
  return absl::OkStatus();
}

absl::Status GetDeviceInfo(DavitBackend handle, uint32_t ordinal, DavitDeviceInfo* result) {
  DAVIT_ACQUIRE(Backend, backend, handle);
  DAVIT_RETURN_IF_ERROR(CheckWritable(result, "DavitDeviceInfo"));
  DAVIT_ASSIGN_OR_RETURN(const DavitDeviceInfo* info, backend->DescribeDevice(ordinal));
  WriteDescriptor(*info, result);
  return absl::OkStatus();
}

}  // namespace davit::driver
