// Writes a command's output files: all of them, or none.

#ifndef DAVIT_TOOLS_DAVIT_DATA_OUTPUT_FILE_H_
#define DAVIT_TOOLS_DAVIT_DATA_OUTPUT_FILE_H_

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "tools/davit/data/descriptor.h"

namespace davit::cli {

// A place to write to. A regular file, reached through any symbolic links, is replaced by a new one
// with its permissions. A stream (a pipe, a device, /dev/stdout or "-") is written as it is.
class OutputFile {
 public:
  // Changes nothing, but throws if `path` is plainly not writable, so as to fail before long work.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  // Whether writing both would lose or mix data. That is never so for /dev/null.
  bool Collides(const OutputFile& other) const;
  bool CollidesWithStandardOutput() const;

  struct Contents {
    OutputFile* file;
    std::string header;
    std::span<const std::byte> data;
  };
  // If it throws, every regular file is as it was. What reached a stream cannot be taken back, so
  // streams are written only once all the new files are complete. `print_report` counts as the last
  // stream: only renames follow it.
  static void WriteAll(std::span<const Contents> outputs,
                       const std::function<void()>& print_report = nullptr);

 private:
  enum class State : uint8_t { kUntouched, kCreated, kExchanged, kOverwritten };

  void FollowLinks();
  void CheckWritable() const;
  bool IsStream() const;
  bool IsSameExistingFile(const struct stat& other) const;
  void WriteStream(const Contents& contents) const;
  void WriteTemporary(const Contents& contents);
  void Install();
  void Undo();

  std::string path_;  // As the user wrote it.
  std::filesystem::path target_;
  std::optional<int> inherited_;  // The open descriptor that the path stands for.
  std::optional<struct stat> existing_;
  Descriptor unnamed_;
  std::filesystem::path temporary_;  // Removed in the end. After an exchange it is the old file.
  State state_ = State::kUntouched;
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_OUTPUT_FILE_H_
