#include "driver_api/layer/imports.h"

#include <utility>

#include "absl/status/status.h"
#include "base/abi_bridge.h"
#include "davit/abi.h"
#include "driver_api/layer/notifier.h"
#include "driver_api/per_process.h"

namespace davit::driver {
namespace {

thread_local ReleasesAtEnd* innermost_releases = nullptr;

void ReleaseAndDestroy(void* import, const DavitError* /*error*/) {
  const std::unique_ptr<Import> owned(static_cast<Import*>(import));
  owned->release(owned->context);
}

}  // namespace

void Import::Release(void* import) noexcept {
  std::unique_ptr<Import> owned(static_cast<Import*>(import));
  if (owned->release == nullptr) return;
  if (innermost_releases != nullptr) {
    owned->next = std::move(innermost_releases->first_);
    innermost_releases->first_ = std::move(owned);
    return;
  }
  const HostCallback call = {.function = ReleaseAndDestroy, .context = owned.release()};
  // One at a time, since the end of one submission may free thousands.
  DavitError* error = AtBoundary(
      [&] { return PerProcess<Notifier>().Add(0, call, [](DavitTicket) { return true; }); });
  if (error != nullptr) {
    error->destroy(error);
    call(absl::OkStatus());  // With no thread to be had, this is better than a leak.
  }
}

ReleasesAtEnd::ReleasesAtEnd() : outer_(std::exchange(innermost_releases, this)) {}

ReleasesAtEnd::~ReleasesAtEnd() {
  innermost_releases = outer_;
  for (; first_ != nullptr; first_ = std::move(first_->next)) first_->release(first_->context);
}

}  // namespace davit::driver
