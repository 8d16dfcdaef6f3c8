#include "backends/remote/server/policy.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <vector>

#include "backends/remote/protocol/terms.h"

namespace davit::remote {
namespace {

// Valid SPIR-V can make a pointer from a number only under an addressing model other than Logical,
// which takes one of these capabilities. libdavit refuses what is not valid.
bool DeclaresAddresses(DavitBytes code) {
  constexpr uint64_t kHeaderWords = 5;
  const uint64_t count = code.size / sizeof(uint32_t);
  bool is_swapped = false;
  const auto word = [&](uint64_t index) {
    uint32_t value = 0;
    std::memcpy(&value, static_cast<const char*>(code.data) + index * sizeof(value), sizeof(value));
    return is_swapped ? __builtin_bswap32(value) : value;
  };
  if (count == 0) return false;
  is_swapped = word(0) != spv::MagicNumber;
  for (uint64_t index = kHeaderWords; index + 1 < count; index += std::max(word(index) >> 16, 1U)) {
    const auto operation = static_cast<spv::Op>(word(index) & spv::OpCodeMask);
    if (operation == spv::Op::OpMemoryModel &&
        static_cast<spv::AddressingModel>(word(index + 1)) != spv::AddressingModel::Logical) {
      return true;
    }
    if (operation != spv::Op::OpCapability) continue;
    const auto capability = static_cast<spv::Capability>(word(index + 1));
    if (capability == spv::Capability::Addresses ||
        capability == spv::Capability::PhysicalStorageBufferAddresses) {
      return true;
    }
  }
  return false;
}

// Null for one that stays within its buffers.
const char* WhatIsNative(const DavitPipelineDesc& desc) {
  const DavitKernel& kernel = *desc.kernel;
  if (kernel.format == DAVIT_FORMAT_BUILTIN) return "a built-in kernel";
  if (kernel.format != DAVIT_FORMAT_SPIRV || kernel.link_count != 0) return "native code";
  if ((desc.flags & DAVIT_PIPELINE_UNCHECKED) != 0) return "an unchecked pipeline";
  return DeclaresAddresses(kernel.code) ? "a kernel with device addresses" : nullptr;
}

void CheckCompiled(uint32_t format, const std::string& name) {
  if (format >= DAVIT_FORMAT_SPIRV && format <= DAVIT_FORMAT_FATBIN) return;
  throw Error(
      Code::kInvalidArgument,
      name + (format == DAVIT_FORMAT_CUDA
                  ? ": the server takes no CUDA C++; compile it, and send its PTX"
                  : ": its format is " + std::to_string(format) + ", which is no DavitFormat"));
}

}  // namespace

void RestrictDevice(wire::DeviceInfo& device, const ServeOptions& options) {
  const std::vector<std::string> all(device.capabilities().begin(), device.capabilities().end());
  device.clear_capabilities();
  for (const std::string& name : all) {
    if (std::ranges::count(kLocalCapabilities, name) != 0) continue;
    if (options.allow_native || std::ranges::count(kNativeCapabilities, name) == 0) {
      device.add_capabilities(name);
    } else {
      device.add_withheld(name);
    }
  }
  device.set_memory_bytes(std::min(device.memory_bytes(), options.max_memory));
  device.set_max_buffer_bytes(std::min(device.max_buffer_bytes(), options.max_memory));
}

void CheckAllowed(const DavitPipelineDesc& desc, const ServeOptions& options) {
  const DavitKernel& kernel = *desc.kernel;
  const std::string name = *kernel.name == '\0' ? "kernel" : kernel.name;
  if (const char* what = options.allow_native ? nullptr : WhatIsNative(desc)) {
    throw Error(Code::kPermissionDenied,
                name + ": " + what +
                    " can reach outside its buffers, so the server refuses it. Start davit serve "
                    "with --allow-native, if its clients are trusted");
  }
  CheckCompiled(kernel.format, name);
  for (const DavitModule& link : std::span(kernel.links, kernel.link_count)) {
    CheckCompiled(link.format, name + ": the link " + link.name);
  }
}

void CheckOutputCacheBytes(uint64_t bytes, const ServeOptions& options) {
  if (bytes <= options.max_memory) return;
  throw Error(Code::kResourceExhausted, "an output cache of " + std::to_string(bytes) +
                                            " bytes is past the server's --max-memory of " +
                                            std::to_string(options.max_memory) + "; ask for less");
}

}  // namespace davit::remote
