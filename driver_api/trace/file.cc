#include "driver_api/trace/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <system_error>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "driver_api/per_process.h"

namespace davit::driver::trace {
namespace {

constexpr absl::string_view kSeparator = ",\n";
constexpr absl::string_view kClosingBracket = "\n]\n";

// Sets errno if it fails.
bool WriteAt(int descriptor, absl::string_view text, uint64_t offset) {
  while (!text.empty()) {
    const ssize_t written =
        pwrite(descriptor, text.data(), text.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    text.remove_prefix(written);
    offset += written;
  }
  return true;
}

absl::Status CannotWrite(const std::string& path, absl::string_view reason) {
  return absl::FailedPreconditionError(absl::StrCat("cannot write ", path, ": ", reason));
}

absl::Status CannotWrite(const std::string& path, int error) {
  return CannotWrite(path, std::generic_category().message(error));
}

}  // namespace

void Warn(absl::string_view message) {
  absl::FPrintF(stderr, "davit: warning: DAVIT_TRACE: %s\n", message);
}

File& File::OfProcess() { return PerProcess<File>(); }

absl::Status File::Start(absl::string_view pattern) {
  const absl::MutexLock lock(&mutex_);
  if (started()) return absl::OkStatus();
  std::error_code ignored;
  pattern_ = std::string(pattern);
  folder_ = std::filesystem::current_path(ignored);
  process_ = getpid();
  if (const absl::Status status = Open(); !status.ok()) {
    Close();
    return {status.code(), absl::StrCat("DAVIT_TRACE: ", status.message(),
                                        ". Name a file that can be written, or unset it.")};
  }
  started_.store(true, std::memory_order_release);
  return absl::OkStatus();
}

void File::Succeed(File& of_parent) {
  of_parent.Close();
  if (!of_parent.started()) return;
  pattern_ = of_parent.pattern_;
  folder_ = of_parent.folder_;
  process_ = getpid();
  forked_ = true;
  started_ = true;
}

void File::WriteOnThisThread(const Event& event) {
  thread_local const File* named_in = nullptr;
  thread_local pid_t thread = 0;
  if (named_in != this) {
    thread = gettid();
    std::array<char, 16> name = {};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    NameTrack(name.data(), thread);
    named_in = this;
  }
  Append({FormatEvent(event, process_, thread)});
}

void File::Write(absl::Span<const Event> events, int64_t track) {
  std::vector<std::string> objects;
  objects.reserve(events.size());
  for (const Event& event : events) objects.push_back(FormatEvent(event, process_, track));
  Append(objects);
}

void File::NameTrack(absl::string_view name, int64_t track) {
  Append({FormatTrackName(name, process_, track)});
}

void File::Append(absl::Span<const std::string> objects) {
  const absl::MutexLock lock(&mutex_);
  if (failed_) return;
  absl::Status status = descriptor_ < 0 ? Open() : absl::OkStatus();
  if (status.ok()) {
    std::string text;
    for (const std::string& object : objects) {
      // A kill can stop a write between two pages. Viewers do without the bracket, but would
      // stumble on half an event.
      constexpr uint64_t kPageBytes = 4096;
      const uint64_t room = kPageBytes - (end_ + text.size()) % kPageBytes;
      if (kSeparator.size() + object.size() + kClosingBracket.size() > room) text.append(room, ' ');
      absl::StrAppend(&text, kSeparator, object);
    }
    status = Put(text);
  }
  if (status.ok()) return;
  failed_ = true;
  Warn(absl::StrCat(status.message(), ". The trace ends here."));
}

absl::Status File::Open() {
  const std::string id = absl::StrCat(process_);
  const std::filesystem::path wanted =
      folder_ / absl::StrReplaceAll(pattern_, {{"%p", id}, {"%%", "%"}});
  const bool is_parents =
      forked_ && wanted == folder_ / absl::StrReplaceAll(pattern_, {{"%%", "%"}});
  if (absl::Status status = is_parents ? absl::AlreadyExistsError("") : Claim(wanted);
      absl::IsAlreadyExists(status)) {
    std::filesystem::path own = wanted;
    own.replace_extension(absl::StrCat(".", id, wanted.extension().string()));
    DAVIT_RETURN_IF_ERROR(Claim(own));
    Warn(absl::StrCat(wanted.string(), " belongs to another process, so this one writes ", path_,
                      ". In the name, %p stands for the process id."));
  } else if (!status.ok()) {
    return status;
  }
  end_ = 0;
  return Put(absl::StrCat("[\n", FormatProcessName(program_invocation_short_name, process_)));
}

absl::Status File::Claim(const std::filesystem::path& path) {
  Close();
  path_ = path;
  // Without O_NONBLOCK, opening a pipe would wait for its reader.
  descriptor_ = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
  struct stat facts = {};
  if (descriptor_ < 0 || fstat(descriptor_, &facts) != 0) return CannotWrite(path_, errno);
  if (!S_ISREG(facts.st_mode)) return CannotWrite(path_, "it is not a regular file");
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return absl::AlreadyExistsError(absl::StrCat("another process is writing ", path_));
  }
  return ftruncate(descriptor_, 0) == 0 ? absl::OkStatus() : CannotWrite(path_, errno);
}

absl::Status File::Put(absl::string_view text) {
  if (WriteAt(descriptor_, absl::StrCat(text, kClosingBracket), end_)) {
    end_ += text.size();
    return absl::OkStatus();
  }
  const int error = errno;
  // The disk had room for the bracket before.
  if (end_ != 0 && WriteAt(descriptor_, kClosingBracket, end_)) {
    std::ignore = ftruncate(descriptor_, static_cast<off_t>(end_ + kClosingBracket.size()));
  }
  return CannotWrite(path_, error);
}

void File::Close() {
  if (const int descriptor = descriptor_.exchange(-1); descriptor >= 0) close(descriptor);
}

}  // namespace davit::driver::trace
