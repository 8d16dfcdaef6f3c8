// How the command fails. Any other exception is a failure too, with exit status 1.

#ifndef DAVIT_TOOLS_DAVIT_ERRORS_H_
#define DAVIT_TOOLS_DAVIT_ERRORS_H_

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace davit::cli {

// The call was right, but the work could not be done. Exit status 1.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line is wrong, in itself or for this kernel. Exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The program that `davit exec` was given did not start. Its exit status is a shell's.
class CannotRun : public std::runtime_error {
 public:
  CannotRun(const std::string& message, bool is_missing)
      : std::runtime_error(message), status_(is_missing ? 127 : 126) {}

  int status() const { return status_; }

 private:
  int status_;
};

// "PATH: ACTION: what errno says".
[[noreturn]] inline void ThrowFileError(const std::string& path, const char* action,
                                        int error = errno) {
  throw Failure(path + ": " + action + ": " + std::generic_category().message(error));
}

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_ERRORS_H_
