#include "backends/vulkan/backend.h"

#include <cstdint>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "backends/vulkan/device.h"
#include "backends/vulkan/driver.h"
#include "backends/vulkan/properties.h"
#include "base/status.h"

namespace davit::vulkan {
namespace {

class Backend final : public backend::Backend {
 public:
  const char* name() const override { return "vulkan"; }

  absl::StatusOr<uint32_t> CountDevices() override {
    DAVIT_ASSIGN_OR_RETURN(const Driver* driver, LoadDriver());
    const absl::MutexLock lock(&mutex_);
    if (devices_.empty()) {
      DAVIT_ASSIGN_OR_RETURN(devices_, ListDevices(*driver));
    }
    return static_cast<uint32_t>(devices_.size());
  }

  absl::StatusOr<backend::DeviceDescription> Describe(uint32_t ordinal) override {
    DAVIT_ASSIGN_OR_RETURN(const Properties* properties, Find(ordinal));
    return DescriptionOf(*properties);
  }

  absl::StatusOr<std::unique_ptr<backend::Device>> OpenDevice(uint32_t ordinal) override {
    DAVIT_ASSIGN_OR_RETURN(const Driver* driver, LoadDriver());
    DAVIT_ASSIGN_OR_RETURN(const Properties* properties, Find(ordinal));
    return CreateDevice(*driver, *properties);
  }

 private:
  absl::StatusOr<const Properties*> Find(uint32_t ordinal) {
    DAVIT_ASSIGN_OR_RETURN(const uint32_t count, CountDevices());
    if (ordinal >= count) {
      return absl::InvalidArgumentError(absl::StrCat("vulkan: there is no device ", ordinal));
    }
    const absl::MutexLock lock(&mutex_);
    return &devices_[ordinal];
  }

  absl::Mutex mutex_;
  std::vector<Properties> devices_ ABSL_GUARDED_BY(mutex_);  // Never changes once it is filled.
};

}  // namespace

absl::StatusOr<std::unique_ptr<backend::Backend>> OpenBackend(absl::string_view address) {
  if (!address.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("vulkan: \"", address, "\" is not a device; use \"vulkan\" or \"vulkan:0\""));
  }
  return std::make_unique<Backend>();
}

}  // namespace davit::vulkan
