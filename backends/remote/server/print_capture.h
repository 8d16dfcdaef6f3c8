// Takes what kernels print, which backends write to this process's standard output.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_PRINT_CAPTURE_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_PRINT_CAPTURE_H_

#include <cstddef>
#include <mutex>
#include <string>

#include "backends/remote/server/system.h"

namespace davit::remote {

// Standard output becomes a pipe that never blocks, for good. What does not fit in it, about 1 MiB,
// is dropped, so a kernel that prints without end neither stalls nor takes memory.
class PrintCapture {
 public:
  PrintCapture();

  // All that has been printed since the last call, up to `most` bytes. A last line tells of what
  // was dropped.
  std::string Take(size_t most);

 private:
  std::mutex mutex_;
  FileDescriptor pipe_;
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_PRINT_CAPTURE_H_
