// How the driver's functions fail. They throw, and their entry points turn that into a message and
// a result.

#ifndef DAVIT_HOSTS_VULKAN_ICD_FAILURE_H_
#define DAVIT_HOSTS_VULKAN_ICD_FAILURE_H_

#include <vulkan/vulkan_core.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace davit::icd {

class Failure : public std::runtime_error {
 public:
  Failure(VkResult result, const std::string& message)
      : std::runtime_error(message), result_(result) {}

  VkResult result() const { return result_; }

 private:
  VkResult result_;
};

// Writes a line to standard error, since a VkResult cannot say why.
void Say(std::string_view message) noexcept;

// Inside a catch block: says what `call` failed with, and gives the nearest result.
VkResult ReportFailure(const char* call) noexcept;

// Makes vkEndCommandBuffer give `result`, for a command that has no result of its own.
void FailRecording(VkCommandBuffer commands, VkResult result) noexcept;

}  // namespace davit::icd

#endif  // DAVIT_HOSTS_VULKAN_ICD_FAILURE_H_
