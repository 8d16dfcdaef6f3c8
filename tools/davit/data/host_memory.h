// Large blocks of host memory.

#ifndef DAVIT_TOOLS_DAVIT_DATA_HOST_MEMORY_H_
#define DAVIT_TOOLS_DAVIT_DATA_HOST_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace davit::cli {

// Owns mapped pages, so that gigabytes cost nothing until they are touched and grow without a copy.
class HostMemory {
 public:
  HostMemory() = default;

  static HostMemory Zeros(uint64_t size);
  // All of a file, pipe or device; "-" is standard input. Writing to it leaves the file as it is.
  static HostMemory ReadFile(const std::string& path);

  std::span<std::byte> bytes() const { return bytes_; }

  // Leaves the first `count` bytes out of bytes().
  void Skip(uint64_t count) { bytes_ = bytes_.subspan(count); }

 private:
  struct Unmap {
    void operator()(std::byte* pages) const;
    size_t size;
  };

  HostMemory(void* pages, size_t size);
  static HostMemory ReadToEnd(int descriptor, const std::string& path);
  void Grow(size_t size);

  std::unique_ptr<std::byte, Unmap> pages_{nullptr, Unmap{0}};
  std::span<std::byte> bytes_;
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_HOST_MEMORY_H_
