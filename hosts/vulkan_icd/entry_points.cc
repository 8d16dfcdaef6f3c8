// The loader's way in: finding a command by its name, and keeping exceptions inside the driver.

#include <vulkan/vk_icd.h>
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "hosts/vulkan_icd/device/device.h"
#include "hosts/vulkan_icd/failure.h"
#include "hosts/vulkan_icd/graphics/refusal.h"
#include "hosts/vulkan_icd/instance/instance.h"

namespace davit::icd {

// Each command is defined beside its object.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DAVIT_CORE(minor, Name) std::remove_pointer_t<PFN_vk##Name> Name;
#define DAVIT_EXTRA(extension, Name, tag) std::remove_pointer_t<PFN_vk##Name> Name;
// NOLINTEND(bugprone-macro-parentheses)
#define DAVIT_CORE_GRAPHICS(minor, Name)
#define DAVIT_EXTRA_GRAPHICS(extension, Name, tag)
#define DAVIT_ALIAS(extension, Name, tag)
#include "hosts/vulkan_icd/commands.inc"

namespace {

// What a command's first argument is, or descends from.
enum class Level { kGlobal, kInstance, kPhysicalDevice, kDevice };

template <size_t kSize>
struct CommandName {
  constexpr CommandName(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize];
};

template <CommandName kName, typename Pointer, Pointer kFunction>
struct Guarded;

template <CommandName kName, typename Result, typename First, typename... Rest,
          Result (*kFunction)(First, Rest...)>
struct Guarded<kName, Result (*)(First, Rest...), kFunction> {
  template <typename... Handles>
  static constexpr bool kTakes = (std::is_same_v<First, Handles> || ...);
  static constexpr Level kLevel = kTakes<VkDevice, VkQueue, VkCommandBuffer> ? Level::kDevice
                                  : kTakes<VkPhysicalDevice> ? Level::kPhysicalDevice
                                  : kTakes<VkInstance>       ? Level::kInstance
                                                             : Level::kGlobal;

  static Result Call(First first, Rest... rest) noexcept {
    try {
      return kFunction(first, rest...);
    } catch (...) {
      [[maybe_unused]] const VkResult result = ReportFailure(kName.text);
      if constexpr (std::is_same_v<Result, VkResult>) {
        return result;
      } else if constexpr (kTakes<VkCommandBuffer>) {
        FailRecording(first, result);
      } else {
        return Result();
      }
    }
  }
};

template <typename... Arguments>
void RefusedCommand(Arguments...) {
  RefuseGraphics();
}

struct EntryPoint {
  std::string_view name;
  uint32_t minor;              // The version of Vulkan that has it, if no extension does.
  std::string_view extension;  // Empty for a core command.
  Level level;
  PFN_vkVoidFunction function;
};

template <CommandName kName, typename Pointer, Pointer kFunction>
EntryPoint EntryFor(std::string_view name, uint32_t minor, std::string_view extension) {
  using Entry = Guarded<kName, Pointer, kFunction>;
  return {name, minor, extension, Entry::kLevel, reinterpret_cast<PFN_vkVoidFunction>(Entry::Call)};
}

const EntryPoint* FindEntryPoint(const char* name) {
#define DAVIT_ROW(Name, function, tag, minor, extension) \
  EntryFor<"vk" #Name, PFN_vk##Name, function>("vk" #Name tag, minor, extension),
#define DAVIT_CORE(minor, Name) DAVIT_ROW(Name, Name, "", minor, "")
#define DAVIT_EXTRA(extension, Name, tag) DAVIT_ROW(Name, Name, tag, 0, extension)
#define DAVIT_CORE_GRAPHICS(minor, Name) DAVIT_ROW(Name, RefusedCommand, "", minor, "")
#define DAVIT_EXTRA_GRAPHICS(extension, Name, tag) \
  DAVIT_ROW(Name, RefusedCommand, tag, 0, extension)
#define DAVIT_ALIAS DAVIT_EXTRA
  static const EntryPoint kEntryPoints[] = {
#include "hosts/vulkan_icd/commands.inc"
  };
#undef DAVIT_ROW
  if (name == nullptr) return nullptr;
  const auto* found = std::ranges::find(kEntryPoints, std::string_view(name), &EntryPoint::name);
  return found == std::end(kEntryPoints) ? nullptr : found;
}

}  // namespace

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char* name) {
  const EntryPoint* entry = FindEntryPoint(name);
  if (entry == nullptr) return nullptr;
  if (entry->name == "vkGetInstanceProcAddr") return entry->function;
  if ((instance == VK_NULL_HANDLE) != (entry->level == Level::kGlobal)) return nullptr;
  const bool present =
      entry->extension.empty() || Instance::From(instance).Reaches(entry->extension);
  return present ? entry->function : nullptr;
}

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char* name) {
  const EntryPoint* entry = FindEntryPoint(name);
  if (entry == nullptr || entry->level != Level::kDevice) return nullptr;
  const Device& device = Device::From(handle);
  const bool present =
      entry->extension.empty()
          ? VK_MAKE_API_VERSION(0, 1, entry->minor, 0) <= device.physical().requested_version()
          : device.enabled().extensions.contains(entry->extension);
  return present ? entry->function : nullptr;
}

}  // namespace davit::icd

#pragma GCC visibility push(default)
extern "C" {

// From version 5 the loader, not the driver, judges the version of Vulkan that a program asks for.
VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
  if (*version < 5) return VK_ERROR_INCOMPATIBLE_DRIVER;
  *version = std::min(*version, 7U);
  return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetPhysicalDeviceProcAddr(VkInstance instance, const char* name) {
  const davit::icd::EntryPoint* entry = davit::icd::FindEntryPoint(name);
  if (entry == nullptr || entry->level != davit::icd::Level::kPhysicalDevice) return nullptr;
  return davit::icd::GetInstanceProcAddr(instance, name);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  const std::string_view wanted = name == nullptr ? "" : name;
  if (wanted == "vk_icdNegotiateLoaderICDInterfaceVersion") {
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdNegotiateLoaderICDInterfaceVersion);
  }
  if (wanted == "vk_icdGetPhysicalDeviceProcAddr") {
    return reinterpret_cast<PFN_vkVoidFunction>(vk_icdGetPhysicalDeviceProcAddr);
  }
  return davit::icd::GetInstanceProcAddr(instance, name);
}
}
#pragma GCC visibility pop
