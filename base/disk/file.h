// An open file of the disk cache. A function that fails leaves the reason in errno.

#ifndef DAVIT_BASE_DISK_FILE_H_
#define DAVIT_BASE_DISK_FILE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace davit::disk {

class File {
 public:
  // Opens only a regular file of this user or of root, since entries hold code that will run. It
  // follows no link and never waits. What it creates is private.
  File(const std::string& path, int flags);
  // Creates a file, and writes its name over the XXXXXX that ends `pattern`.
  explicit File(std::string* pattern);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  bool is_open() const { return descriptor_ >= 0; }
  uint64_t size_at_opening() const { return size_at_opening_; }
  uint64_t CurrentSize() const;

  // Reads on until `bytes` has `size`.
  bool ReadUpTo(uint64_t size, std::string& bytes) const;
  bool Append(absl::string_view bytes) const;
  bool Resize(uint64_t size) const;
  // Sets its time to now.
  void Touch() const;
  // Reports the errors of writing that a network file system holds back.
  bool Flush() const;

  // The lock lasts until this ends, or its process does. Unset where files cannot be locked.
  std::optional<bool> TryLock();

 private:
  void Close();

  int descriptor_;
  uint64_t size_at_opening_ = 0;
  bool locked_ = false;
};

}  // namespace davit::disk

#endif  // DAVIT_BASE_DISK_FILE_H_
