#include "base/disk/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>

namespace davit::disk {
namespace {

// Passing the limit would raise SIGXFSZ, which ends the host.
bool WithinFileLimit(uint64_t size) {
  rlimit limit = {};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur) return true;
  errno = EFBIG;
  return false;
}

}  // namespace

File::File(const std::string& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) {
  if (!is_open()) return;
  struct stat status = {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode) &&
      (status.st_uid == 0 || status.st_uid == geteuid())) {
    size_at_opening_ = status.st_size;
    return;
  }
  Close();
  errno = EPERM;
}

File::File(std::string* pattern) : descriptor_(mkostemp(pattern->data(), O_CLOEXEC)) {}

File::~File() {
  if (is_open()) Close();
}

void File::Close() {
  // Closing alone would leave the lock with a child that was forked meanwhile.
  if (locked_) flock(descriptor_, LOCK_UN);
  close(descriptor_);
  descriptor_ = -1;
}

uint64_t File::CurrentSize() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 ? status.st_size : 0;
}

bool File::ReadUpTo(uint64_t size, std::string& bytes) const {
  size_t done = bytes.size();
  bytes.resize(size);
  while (done < size) {
    const ssize_t count = read(descriptor_, bytes.data() + done, size - done);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += count;
  }
  return true;
}

bool File::Append(absl::string_view bytes) const {
  if (!WithinFileLimit(CurrentSize() + bytes.size())) return false;
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool File::Resize(uint64_t size) const {
  return WithinFileLimit(size) && ftruncate(descriptor_, static_cast<off_t>(size)) == 0;
}

void File::Touch() const { futimens(descriptor_, nullptr); }

bool File::Flush() const {
  const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0);
  return copy >= 0 && close(copy) == 0;
}

std::optional<bool> File::TryLock() {
  locked_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  if (locked_ || errno == EWOULDBLOCK) return locked_;
  return std::nullopt;
}

}  // namespace davit::disk
