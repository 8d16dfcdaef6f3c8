// Telling a host that its imported memory is free. A plugin finds that out under its own locks,
// where a host's function could not safely run.

#ifndef DAVIT_DRIVER_API_LAYER_IMPORTS_H_
#define DAVIT_DRIVER_API_LAYER_IMPORTS_H_

#include <memory>

namespace davit::driver {

struct Import {
  // The plugin's `release`. Takes ownership of an Import, and calls the host later.
  static void Release(void* import) noexcept;

  void (*release)(void* context) = nullptr;  // Null until the buffer has been created.
  void* context = nullptr;
  std::unique_ptr<Import> next;
};

// While one lives, its thread's releases wait for its end, rather than go to another thread. So a
// buffer that no work uses has been released by the time that it has been destroyed.
class ReleasesAtEnd {
 public:
  ReleasesAtEnd();
  ReleasesAtEnd(const ReleasesAtEnd&) = delete;
  ReleasesAtEnd& operator=(const ReleasesAtEnd&) = delete;
  ~ReleasesAtEnd();

 private:
  friend struct Import;

  ReleasesAtEnd* const outer_;
  mutable std::unique_ptr<Import> first_;
};

}  // namespace davit::driver

#endif  // DAVIT_DRIVER_API_LAYER_IMPORTS_H_
