#include "hosts/vulkan_icd/failure.h"

#include <cstdio>
#include <exception>
#include <new>

#include "davit/error.hpp"

namespace davit::icd {
namespace {

VkResult ResultOf(Code code) {
  switch (code) {
    case Code::kResourceExhausted:
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    case Code::kAborted:
      return VK_ERROR_DEVICE_LOST;
    case Code::kUnimplemented:
      return VK_ERROR_FEATURE_NOT_PRESENT;
    case Code::kNotFound:
    case Code::kUnavailable:
      return VK_ERROR_INITIALIZATION_FAILED;
    default:
      return VK_ERROR_UNKNOWN;
  }
}

}  // namespace

void Say(std::string_view message) noexcept {
  std::fprintf(stderr, "davit: %.*s\n", static_cast<int>(message.size()), message.data());
}

VkResult ReportFailure(const char* call) noexcept {
  const auto report = [call](const std::exception& failure, VkResult result) {
    // A Failure without words repeats one that has been reported.
    if (*failure.what() != '\0') {
      std::fprintf(stderr, "davit: %s: %s\n", call, failure.what());
    }
    return result;
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return report(failure, failure.result());
  } catch (const Error& failure) {
    return report(failure, ResultOf(failure.code()));
  } catch (const std::bad_alloc& failure) {
    return report(failure, VK_ERROR_OUT_OF_HOST_MEMORY);
  } catch (const std::exception& failure) {
    return report(failure, VK_ERROR_UNKNOWN);
  }
}

}  // namespace davit::icd
