// File descriptors.

#ifndef DAVIT_TOOLS_DAVIT_DATA_DESCRIPTOR_H_
#define DAVIT_TOOLS_DAVIT_DATA_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace davit::cli {

// Owns what `open` returned, which may be its -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

  // Some file systems report a failed write only here, with false and errno.
  bool Close() { return close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_DESCRIPTOR_H_
