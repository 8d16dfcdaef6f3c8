#include "backends/remote/server/print_capture.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <string_view>

namespace davit::remote {

PrintCapture::PrintCapture() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) ThrowSystemError("cannot make a pipe");
  pipe_ = FileDescriptor(ends[0]);
  const FileDescriptor writing(ends[1]);
  fcntl(pipe_.get(), F_SETPIPE_SZ, 1 << 20);  // If the system refuses, less is kept.
  if (dup2(writing.get(), STDOUT_FILENO) < 0) ThrowSystemError("cannot capture standard output");
}

std::string PrintCapture::Take(size_t most) {
  constexpr std::string_view kCut = "\n[davit serve: more was printed than a reply can carry]\n";
  const std::lock_guard lock(mutex_);
  std::fflush(stdout);
  int waiting = 0;
  if (ioctl(pipe_.get(), FIONREAD, &waiting) != 0 || waiting == 0) return "";
  std::string text(waiting, '\0');
  text.resize(std::max<ssize_t>(read(pipe_.get(), text.data(), text.size()), 0));
  if (std::ferror(stdout) != 0 || text.size() > most) {
    std::clearerr(stdout);
    text.resize(std::min(text.size(), most - std::min(most, kCut.size())));
    text += kCut;
  }
  return text;
}

}  // namespace davit::remote
