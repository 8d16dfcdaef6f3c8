#include "driver_api/layer/imports.h"

#include <utility>

#include "base/abi_bridge.h"
#include "driver_api/layer/background.h"

namespace davit::driver {
namespace {

thread_local ReleasesAtEnd* innermost_releases = nullptr;

}  // namespace

void Import::Release(void* import) noexcept {
  std::unique_ptr<Import> owned(static_cast<Import*>(import));
  if (owned->release == nullptr) return;
  if (innermost_releases != nullptr) {
    owned->next = std::move(innermost_releases->first_);
    innermost_releases->first_ = std::move(owned);
    return;
  }
  const auto call = [release = owned->release, context = owned->context] { release(context); };
  if (DavitError* error = AtBoundary([&] { return RunInBackground(call); })) {
    error->destroy(error);
    call();  // With no thread to be had, this is better than a leak.
  }
}

ReleasesAtEnd::ReleasesAtEnd() : outer_(std::exchange(innermost_releases, this)) {}

ReleasesAtEnd::~ReleasesAtEnd() {
  innermost_releases = outer_;
  for (; first_ != nullptr; first_ = std::move(first_->next)) first_->release(first_->context);
}

}  // namespace davit::driver
