// The system's descriptors, and its errors.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SYSTEM_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SYSTEM_H_

#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace davit::remote {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(other.Release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() { Close(); }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int Release() { return std::exchange(number_, -1); }
  void Close() {
    if (number_ >= 0) close(Release());
  }

 private:
  int number_ = -1;
};

// "ACTION: what errno says".
[[noreturn]] inline void ThrowSystemError(const std::string& action, int error = errno) {
  throw std::system_error(error, std::generic_category(), action);
}

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SYSTEM_H_
