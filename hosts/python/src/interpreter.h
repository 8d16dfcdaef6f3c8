// Living with the interpreter: its lock, its signals and its exit.

#ifndef DAVIT_HOSTS_PYTHON_SRC_INTERPRETER_H_
#define DAVIT_HOSTS_PYTHON_SRC_INTERPRETER_H_

#include <nanobind/nanobind.h>

#include <cstdint>
#include <functional>
#include <memory>

#include "davit/davit.h"

namespace davit::python {

namespace nb = nanobind;

// Releases the GIL for its lifetime. A daemon thread that comes back to an interpreter which is
// exiting sleeps until the process ends, since unwinding it through a destructor would abort.
class Unlocked {
 public:
  Unlocked() : state_(PyEval_SaveThread()) {}
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  PyThreadState* state_;
};

template <typename Work>
auto WithoutGil(Work work) {
  const Unlocked unlocked;
  return work();
}

// Calls `wait`, without the GIL, with short time-outs until it says that the work has ended. Gives
// false once `timeout_ns` has passed. Throws what a signal's handler raises, such as
// KeyboardInterrupt; the work then goes on.
bool WaitInterruptibly(const std::function<bool(uint64_t timeout_ns)>& wait,
                       uint64_t timeout_ns = DAVIT_FOREVER);

// Calls `release(context)` with the GIL: at once if this thread has it, and otherwise soon, on a
// thread that does. It never blocks, and once the interpreter is exiting it may never call.
void ReleaseWithGil(void (*release)(void* context), void* context) noexcept;

// A reference that may be dropped on any thread, at any time.
std::shared_ptr<const void> Share(nb::object object);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_INTERPRETER_H_
