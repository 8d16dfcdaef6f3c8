#include "tools/davit/data/host_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "tools/davit/data/descriptor.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

// Smaller files are read, which is also right for those under /proc and /sys that misstate their
// size.
constexpr size_t kSmallestMappedFile = size_t{1} << 20;

[[noreturn]] void ThrowOutOfMemory(uint64_t size) {
  throw Failure("there is not enough host memory for " + std::to_string(size) + " bytes");
}

}  // namespace

void HostMemory::Unmap::operator()(std::byte* pages) const { munmap(pages, size); }

HostMemory::HostMemory(void* pages, size_t size)
    : pages_(static_cast<std::byte*>(pages), Unmap{size}), bytes_(pages_.get(), size) {}

HostMemory HostMemory::Zeros(uint64_t size) {
  if (size == 0) return {};
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) ThrowOutOfMemory(size);
  return {pages, size};
}

HostMemory HostMemory::ReadFile(const std::string& path) {
  if (path == "-") return ReadToEnd(STDIN_FILENO, "standard input");
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status = {};
  if (!file.is_open() || fstat(file.get(), &status) != 0) ThrowFileError(path, "cannot read it");
  const auto size = static_cast<size_t>(status.st_size);
  if (S_ISREG(status.st_mode) && size >= kSmallestMappedFile) {
    void* pages =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.get(), 0);
    if (pages != MAP_FAILED) return {pages, size};
  }
  return ReadToEnd(file.get(), path);
}

HostMemory HostMemory::ReadToEnd(int descriptor, const std::string& path) {
  HostMemory memory = Zeros(kSmallestMappedFile);
  size_t filled = 0;
  while (true) {
    if (filled == memory.bytes_.size()) memory.Grow(filled + filled / 2);
    const ssize_t count = read(descriptor, &memory.bytes_[filled], memory.bytes_.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) ThrowFileError(path, "cannot read it");
    if (count > 0) filled += static_cast<size_t>(count);
  }
  memory.bytes_ = memory.bytes_.first(filled);
  return memory;
}

void HostMemory::Grow(size_t size) {
  // Without a limit, an endless source such as /dev/zero would take all of the machine's memory.
  const auto installed = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (size > installed) ThrowOutOfMemory(size);
  void* pages = mremap(pages_.get(), pages_.get_deleter().size, size, MREMAP_MAYMOVE);
  if (pages == MAP_FAILED) ThrowOutOfMemory(size);
  std::ignore = pages_.release();
  *this = HostMemory(pages, size);
}

}  // namespace davit::cli
