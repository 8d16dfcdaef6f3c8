// The names in the disk cache, and keeping it under its budget.
//
//   davit-pipelines/KEY.davit                  an entry, whose time is that of its last use
//   davit-pipelines/incoming/KEY.davit.XXXXXX  one that is being written, locked by its writer
//   davit-pipelines/ledger.davit               a byte for each block that the entries take
//
// No file of any other name is ever removed. Writers append to the ledger, which needs no lock, and
// its size tells them when the folder is worth scanning. Each scan corrects it.

#ifndef DAVIT_BASE_DISK_FOLDER_H_
#define DAVIT_BASE_DISK_FOLDER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/checked.h"
#include "base/fingerprint.h"

namespace davit::disk {

inline constexpr uint64_t kBlockBytes = 4096;

// What a file counts for against the budget.
inline uint64_t SpaceFor(uint64_t bytes) { return RoundUp(bytes, kBlockBytes); }

struct ListedFile {
  std::string path;
  uint64_t space = 0;
  absl::Time used;
};

class Folder {
 public:
  explicit Folder(absl::string_view root);

  std::string EntryPath(const Fingerprint& key) const;
  // Ends in XXXXXX.
  std::string IncomingPattern(const Fingerprint& key) const;

  // With its parents, all private. Leaves the reason for a failure in errno.
  bool Create() const;

  // A folder that does not exist has none.
  absl::StatusOr<std::vector<ListedFile>> ListEntries() const;

  // Notes a new entry, evicts others if `budget` is passed, and removes what killed writers left.
  void Admit(const Fingerprint& key, uint64_t space, uint64_t budget) const;

  absl::Status Clear() const;

 private:
  void SweepIncoming() const;
  // Returns the space that is left in use.
  absl::StatusOr<uint64_t> Evict(uint64_t budget, const std::string& spared) const;

  std::string path_;
};

}  // namespace davit::disk

#endif  // DAVIT_BASE_DISK_FOLDER_H_
