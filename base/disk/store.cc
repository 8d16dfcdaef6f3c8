#include "base/disk/store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/abi_bridge.h"
#include "base/disk/entry.h"
#include "base/disk/file.h"
#include "base/disk/folder.h"
#include "base/status.h"

namespace davit::disk {
namespace {

// secure_getenv, because the cache holds code to run.
absl::string_view Variable(const char* name) { return OrEmpty(secure_getenv(name)); }

absl::StatusOr<uint64_t> ConfiguredBudget() {
  const absl::string_view text = Variable("DAVIT_CACHE_BYTES");
  if (text.empty()) return kDefaultBudget;
  absl::string_view digits = text;
  uint32_t shift = 0;
  for (const auto& [unit, bits] : {std::pair("KiB", 10), {"MiB", 20}, {"GiB", 30}}) {
    if (shift == 0 && absl::ConsumeSuffix(&digits, unit)) shift = bits;
  }
  uint64_t number = 0;
  if (std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &number) &&
      number <= UINT64_MAX >> shift && number << shift >= kBlockBytes) {
    return number << shift;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "DAVIT_CACHE_BYTES is \"", text,
      "\". Write a size of 4KiB or more, such as 1048576, 512MiB or 2GiB. To turn the disk cache "
      "off, unset it and set DAVIT_CACHE_DIR=off."));
}

// Empty for none.
std::string ConfiguredRoot() {
  std::string named(Variable("DAVIT_CACHE_DIR"));
  if (named == "off") return "";
  if (absl::StartsWith(named, "/")) return named;
  std::error_code no_working_folder;
  if (!named.empty()) return std::filesystem::absolute(named, no_working_folder);
  // XDG's specification has a relative path ignored.
  const absl::string_view caches = Variable("XDG_CACHE_HOME");
  if (absl::StartsWith(caches, "/")) return absl::StrCat(caches, "/davit");
  const absl::string_view home = Variable("HOME");
  return absl::StartsWith(home, "/") ? absl::StrCat(home, "/.cache/davit") : "";
}

// Returns errno, or zero. Nothing is synced: the checksum finds what a power cut tears.
int PlaceEntry(const Folder& folder, const Fingerprint& key, absl::string_view entry) {
  const std::string target = folder.EntryPath(key);
  std::string path = folder.IncomingPattern(key);
  File file(&path);
  if (!file.is_open()) return errno;
  file.TryLock();
  if (file.Append(entry) && file.Flush() && std::rename(path.c_str(), target.c_str()) == 0) {
    return 0;
  }
  const int reason = errno;
  unlink(path.c_str());
  return reason;
}

}  // namespace

absl::StatusOr<Store> Store::FromEnvironment() {
  DAVIT_ASSIGN_OR_RETURN(const uint64_t budget, ConfiguredBudget());
  return Store(ConfiguredRoot(), budget);
}

bool Store::Read(const Fingerprint& key, absl::FunctionRef<bool(absl::string_view)> accept) const {
  if (!enabled()) return false;
  const File file(Folder(root_).EntryPath(key), O_RDONLY);
  if (!file.is_open()) return false;
  // Most entries take one read. The header of a longer one vouches for its size first.
  constexpr uint64_t kFirstReadBytes = 256 << 10;
  const uint64_t size = file.size_at_opening();
  std::string entry;
  if (!file.ReadUpTo(std::min(size, kFirstReadBytes), entry) || !StartsEntry(entry, size, key) ||
      !file.ReadUpTo(size, entry)) {
    return false;
  }
  const std::optional<absl::string_view> payload = OpenEntry(entry, key);
  if (!payload || !accept(*payload)) return false;
  file.Touch();
  return true;
}

absl::Status Store::Write(const Fingerprint& key, absl::string_view payload) const {
  if (!enabled()) {
    return absl::FailedPreconditionError("the disk cache is off; set DAVIT_CACHE_DIR to a folder");
  }
  const uint64_t space = SpaceFor(kEntryHeaderBytes + payload.size());
  if (space > budget_) {
    return absl::ResourceExhaustedError(absl::StrCat("an entry of ", space,
                                                     " bytes is past the disk cache's budget of ",
                                                     budget_, "; raise DAVIT_CACHE_BYTES"));
  }
  const Folder folder(root_);
  const std::string entry = SealEntry(key, payload);
  int reason = PlaceEntry(folder, key, entry);
  // The folder is not there yet, or a sweep took the file in the moment before it was locked.
  constexpr int kMostRetries = 8;
  for (int retry = 0; reason == ENOENT && retry < kMostRetries; ++retry) {
    reason = folder.Create() ? PlaceEntry(folder, key, entry) : errno;
  }
  if (reason != 0) {
    return {absl::ErrnoToStatusCode(reason),
            absl::StrCat(root_, ": the disk cache cannot be written: ",
                         std::generic_category().message(reason),
                         ". Set DAVIT_CACHE_DIR to a writable folder with room.")};
  }
  folder.Admit(key, space, budget_);
  return absl::OkStatus();
}

absl::StatusOr<Usage> Store::Measure() const {
  Usage usage;
  if (!enabled()) return usage;
  DAVIT_ASSIGN_OR_RETURN(const std::vector<ListedFile> entries, Folder(root_).ListEntries());
  usage.entries = entries.size();
  for (const ListedFile& entry : entries) usage.bytes += entry.space;
  return usage;
}

absl::Status Store::Clear() const { return enabled() ? Folder(root_).Clear() : absl::OkStatus(); }

}  // namespace davit::disk
