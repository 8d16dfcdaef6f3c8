#include "base/disk/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/disk/file.h"
#include "base/status.h"

namespace davit::disk {
namespace {

constexpr size_t kKeyDigits = 32;
constexpr absl::string_view kEntrySuffix = ".davit";
constexpr absl::string_view kUniqueSuffix = ".XXXXXX";
constexpr absl::string_view kIncoming = "/incoming";
constexpr absl::string_view kLedger = "/ledger.davit";

std::string EntryName(const Fingerprint& key) {
  return absl::StrCat(absl::Hex(key.high, absl::kZeroPad16), absl::Hex(key.low, absl::kZeroPad16),
                      kEntrySuffix);
}

bool IsEntryName(absl::string_view name) {
  return absl::ConsumeSuffix(&name, kEntrySuffix) && name.size() == kKeyDigits &&
         std::ranges::all_of(name, absl::ascii_isxdigit);
}

bool IsIncomingName(absl::string_view name) {
  constexpr size_t kNameSize = kKeyDigits + kEntrySuffix.size();
  return name.size() == kNameSize + kUniqueSuffix.size() && IsEntryName(name.substr(0, kNameSize));
}

absl::StatusOr<std::vector<ListedFile>> ListFiles(const std::string& path,
                                                  bool (*is_ours)(absl::string_view)) {
  std::vector<ListedFile> files;
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) {
    const int reason = errno;
    if (reason == ENOENT) return files;
    return absl::ErrnoToStatus(reason, absl::StrCat(path, ": cannot be read"));
  }
  const absl::Cleanup close_folder = [&] { closedir(folder); };
  while (const dirent* each = readdir(folder)) {
    struct stat status = {};
    if (!is_ours(each->d_name) ||
        fstatat(dirfd(folder), each->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode)) {
      continue;
    }
    files.push_back({.path = absl::StrCat(path, "/", each->d_name),
                     .space = SpaceFor(status.st_size),
                     .used = absl::TimeFromTimespec(status.st_mtim)});
  }
  return files;
}

// Another process may have been quicker.
bool RemoveFile(const std::string& path) { return unlink(path.c_str()) == 0 || errno == ENOENT; }

bool CreateFolders(const std::string& path) {
  const auto create = [&] { return mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
  if (create()) return true;
  const size_t slash = path.rfind('/');
  if (errno != ENOENT || slash == 0 || slash == std::string::npos) return false;
  return CreateFolders(path.substr(0, slash)) && create();
}

}  // namespace

Folder::Folder(absl::string_view root) : path_(absl::StrCat(root, "/davit-pipelines")) {}

std::string Folder::EntryPath(const Fingerprint& key) const {
  return absl::StrCat(path_, "/", EntryName(key));
}

std::string Folder::IncomingPattern(const Fingerprint& key) const {
  return absl::StrCat(path_, kIncoming, "/", EntryName(key), kUniqueSuffix);
}

bool Folder::Create() const { return CreateFolders(absl::StrCat(path_, kIncoming)); }

absl::StatusOr<std::vector<ListedFile>> Folder::ListEntries() const {
  return ListFiles(path_, IsEntryName);
}

void Folder::SweepIncoming() const {
  const auto incoming = ListFiles(absl::StrCat(path_, kIncoming), IsIncomingName);
  if (!incoming.ok()) return;
  for (const ListedFile& listed : *incoming) {
    File file(listed.path, O_RDWR);
    const bool old = absl::Now() - listed.used > absl::Hours(1);
    if (old || (file.is_open() && file.TryLock().value_or(false))) RemoveFile(listed.path);
  }
}

absl::StatusOr<uint64_t> Folder::Evict(uint64_t budget, const std::string& spared) const {
  DAVIT_ASSIGN_OR_RETURN(std::vector<ListedFile> entries, ListEntries());
  uint64_t space = 0;
  for (const ListedFile& entry : entries) space += entry.space;
  // Stopping short of the budget leaves room for many writes before the next scan.
  const uint64_t goal = budget - (budget / 8);
  std::ranges::sort(entries, {}, &ListedFile::used);
  for (const ListedFile& entry : entries) {
    if (space <= goal) break;
    if (entry.path != spared && RemoveFile(entry.path)) space -= entry.space;
  }
  return space;
}

void Folder::Admit(const Fingerprint& key, uint64_t space, uint64_t budget) const {
  SweepIncoming();
  File ledger(absl::StrCat(path_, kLedger), O_WRONLY | O_APPEND | O_CREAT);
  const bool noted = ledger.is_open() && ledger.Append(std::string(space / kBlockBytes, '\0'));
  if (!noted) {
    Evict(budget, EntryPath(key)).IgnoreError();
    return;
  }
  const uint64_t blocks = ledger.CurrentSize();
  const uint64_t most = budget / kBlockBytes;
  // An empty ledger may be one that was lost.
  if (blocks <= most && ledger.size_at_opening() != 0) return;
  // One evicts for all. Should it be suspended, the others do not let the folder grow for ever.
  if (!ledger.TryLock().value_or(true) && blocks <= most + (most / 4)) return;
  const absl::StatusOr<uint64_t> left = Evict(budget, EntryPath(key));
  const uint64_t added_meanwhile = std::max(ledger.CurrentSize(), blocks) - blocks;
  if (left.ok()) ledger.Resize((*left / kBlockBytes) + added_meanwhile);
}

absl::Status Folder::Clear() const {
  DAVIT_ASSIGN_OR_RETURN(const std::vector<ListedFile> entries, ListEntries());
  absl::Status status;
  for (const ListedFile& entry : entries) {
    if (RemoveFile(entry.path)) continue;
    const int reason = errno;
    status.Update(absl::ErrnoToStatus(reason, absl::StrCat(entry.path, ": cannot be removed")));
  }
  SweepIncoming();
  RemoveFile(absl::StrCat(path_, kLedger));
  return status;
}

}  // namespace davit::disk
