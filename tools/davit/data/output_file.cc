#include "tools/davit/data/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <random>
#include <span>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tools/davit/data/descriptor.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCannotWrite = "cannot write it";
constexpr const char* kOwnDescriptors = "/proc/self/fd";
constexpr int kMostLinks = 40;

void WriteFully(int descriptor, std::span<const std::byte> bytes, const std::string& path) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) ThrowFileError(path, kCannotWrite);
    if (count > 0) bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

void WriteContents(int descriptor, const OutputFile::Contents& contents, const std::string& path) {
  WriteFully(descriptor, std::as_bytes(std::span(contents.header)), path);
  WriteFully(descriptor, contents.data, path);
}

fs::path TemporaryNameBeside(const fs::path& target) {
  std::random_device random;
  return target.parent_path() / absl::StrCat(".davit-", absl::Hex(random()), absl::Hex(random()));
}

bool Exchange(const fs::path& one, const fs::path& other) {
  return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) == 0;
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    inherited_ = STDOUT_FILENO;
  } else {
    FollowLinks();
  }
  struct stat status = {};
  if ((inherited_ ? fstat(*inherited_, &status) : stat(path_.c_str(), &status)) == 0) {
    existing_ = status;
  } else if (errno != ENOENT) {
    ThrowFileError(path_, kCannotWrite);
  }
  CheckWritable();
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

// Goes link by link, because the last may dangle, and because /dev/stdout must stay the descriptor
// that the shell opened, perhaps to append, even where that leads on to a regular file.
void OutputFile::FollowLinks() {
  std::error_code error;
  target_ = fs::path(".") / path_;
  for (int links = 0; links < kMostLinks; ++links) {
    const fs::path folder = fs::canonical(target_.parent_path(), error);
    if (error) ThrowFileError(path_, "cannot write in its folder", error.value());
    target_ = folder / target_.filename();
    int number = 0;
    if (fs::equivalent(folder, kOwnDescriptors, error) &&
        absl::SimpleAtoi(target_.filename().string(), &number)) {
      inherited_ = number;
      return;
    }
    const fs::path link = fs::read_symlink(target_, error);
    if (error) return;
    target_ = folder / link;
  }
  ThrowFileError(path_, kCannotWrite, ELOOP);
}

void OutputFile::CheckWritable() const {
  if (inherited_) return;
  if (existing_ && S_ISDIR(existing_->st_mode)) ThrowFileError(path_, kCannotWrite, EISDIR);
  if (existing_ && access(path_.c_str(), W_OK) != 0) ThrowFileError(path_, kCannotWrite);
  if (!IsStream() && access(target_.parent_path().c_str(), W_OK | X_OK) != 0) {
    ThrowFileError(path_, "cannot write in its folder");
  }
}

bool OutputFile::IsStream() const {
  return inherited_ || (existing_ && !S_ISREG(existing_->st_mode));
}

bool OutputFile::IsSameExistingFile(const struct stat& other) const {
  if (!existing_ || existing_->st_dev != other.st_dev || existing_->st_ino != other.st_ino) {
    return false;
  }
  struct stat sink = {};
  return !S_ISCHR(other.st_mode) || stat("/dev/null", &sink) != 0 || sink.st_rdev != other.st_rdev;
}

bool OutputFile::Collides(const OutputFile& other) const {
  return other.existing_ ? IsSameExistingFile(*other.existing_) : target_ == other.target_;
}

bool OutputFile::CollidesWithStandardOutput() const {
  struct stat status = {};
  return fstat(STDOUT_FILENO, &status) == 0 && IsSameExistingFile(status);
}

void OutputFile::WriteStream(const Contents& contents) const {
  Descriptor stream(inherited_ ? dup(*inherited_) : open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream.is_open()) ThrowFileError(path_, kCannotWrite);
  WriteContents(stream.get(), contents, path_);
  if (!stream.Close()) ThrowFileError(path_, kCannotWrite);
}

void OutputFile::WriteTemporary(const Contents& contents) {
  const mode_t mode = existing_ ? 0600 : 0666;
  // A file with no name leaves nothing behind if the process is killed. It is named through /proc.
  Descriptor file;
  if (access(kOwnDescriptors, X_OK) == 0) {
    file = Descriptor(open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  }
  if (!file.is_open()) {
    const fs::path name = TemporaryNameBeside(target_);
    file = Descriptor(open(name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
    if (!file.is_open()) ThrowFileError(path_, kCannotWrite);
    temporary_ = name;
  }
  WriteContents(file.get(), contents, path_);
  if (existing_) {
    // Only root may keep another's ownership, and not every file system has permissions.
    std::ignore = fchown(file.get(), static_cast<uid_t>(-1), existing_->st_gid);
    std::ignore = fchown(file.get(), existing_->st_uid, static_cast<gid_t>(-1));
    std::ignore = fchmod(file.get(), existing_->st_mode & 0777);
    // Or a power cut could lose the old contents as well as the new.
    if (fsync(file.get()) != 0 && errno != EINVAL) ThrowFileError(path_, kCannotWrite);
  }
  if (temporary_.empty()) {
    unnamed_ = std::move(file);
  } else if (!file.Close()) {
    ThrowFileError(path_, kCannotWrite);
  }
}

void OutputFile::Install() {
  if (unnamed_.is_open()) {
    const fs::path name = TemporaryNameBeside(target_);
    const std::string source = absl::StrCat(kOwnDescriptors, "/", unnamed_.get());
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      ThrowFileError(path_, kCannotWrite);
    }
    temporary_ = name;
  }
  if (existing_ && Exchange(temporary_, target_)) {
    state_ = State::kExchanged;
    return;
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) ThrowFileError(path_, kCannotWrite);
  temporary_.clear();
  state_ = existing_ ? State::kOverwritten : State::kCreated;
}

void OutputFile::Undo() {
  if (state_ == State::kCreated) unlink(target_.c_str());
  // If the old file cannot be put back, it is at least kept.
  if (state_ == State::kExchanged && !Exchange(temporary_, target_)) temporary_.clear();
}

void OutputFile::WriteAll(std::span<const Contents> outputs,
                          const std::function<void()>& print_report) {
  for (const Contents& output : outputs) {
    if (!output.file->IsStream()) output.file->WriteTemporary(output);
  }
  for (const Contents& output : outputs) {
    if (output.file->IsStream()) output.file->WriteStream(output);
  }
  if (print_report) print_report();
  try {
    for (const Contents& output : outputs) {
      if (!output.file->IsStream()) output.file->Install();
    }
  } catch (...) {
    for (const Contents& output : outputs) output.file->Undo();
    throw;
  }
}

}  // namespace davit::cli
