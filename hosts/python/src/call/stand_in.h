// Makes a call that cannot be interrupted on another thread, so that Ctrl-C can end the wait.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_STAND_IN_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_STAND_IN_H_

#include <cstddef>
#include <memory>

namespace davit::python {

class Errand {
 public:
  // The other thread fetches this much of the object at once. Following pointers through memory
  // that another core has just written would cost a cache miss for each.
  static constexpr size_t kFetchedBytes = 768;

  virtual ~Errand() = default;

  // Called without the GIL. The destructor is called with it.
  virtual void Run() noexcept = 0;
  // Called with the GIL on the waiting thread, while Run is under way.
  virtual void Meanwhile() = 0;
};

// Whether Python runs signal handlers on this thread. Needs the GIL.
bool HandlesSignals();

// Runs the errand and waits for it. If a signal's handler raises, this takes the errand, which goes
// on and is destroyed when it ends. For the thread that HandlesSignals, with the GIL.
void RunInterruptibly(std::unique_ptr<Errand>& errand);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_STAND_IN_H_
