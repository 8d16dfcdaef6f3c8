// The programs that clients have sent, by their SHA-256, for all workers.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_PROGRAM_STORE_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_PROGRAM_STORE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "backends/remote/server/system.h"

namespace davit::remote {

// A ring of bytes that processes share once they have forked; new programs overwrite the oldest.
// It has no lock, since a worker may be killed at any moment. What is read is checked against its
// hash instead, so a torn or overwritten program is only a missing one.
class ProgramStore {
 public:
  // Takes memory only as it fills.
  explicit ProgramStore(uint64_t capacity);

  // `hash` is that of `code`. Passes over a program that is larger than the store.
  void Add(std::string_view hash, std::string_view code);
  std::optional<std::string> Find(std::string_view hash, uint64_t bytes) const;

 private:
  struct Index;

  const uint64_t capacity_;
  FileDescriptor ring_;
  std::unique_ptr<Index, void (*)(Index*)> index_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_PROGRAM_STORE_H_
