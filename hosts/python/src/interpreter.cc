#include "hosts/python/src/interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "hosts/python/src/module.h"

namespace davit::python {
namespace {

// The longest that Ctrl-C goes unnoticed.
constexpr uint64_t kWaitSliceNs = 50'000'000;

// What threads without the GIL have let go. They do not take it themselves: its holder may be
// waiting for them, and the interpreter may be gone.
class LateReleases {
 public:
  // Never destroyed, since libdavit's threads last until the process ends.
  static LateReleases& Get() {
    static LateReleases& only = *std::make_unique<LateReleases>().release();
    return only;
  }

  void Add(void (*release)(void*), void* context) {
    const std::lock_guard lock(mutex_);
    if (is_closed_) return;
    pending_.emplace_back(release, context);
    if (!is_scheduled_) is_scheduled_ = Py_AddPendingCall(RunScheduled, nullptr) == 0;
  }

  // Needs the GIL.
  void Run() {
    Pending taken;
    {
      const std::lock_guard lock(mutex_);
      taken.swap(pending_);
    }
    for (const auto& [release, context] : taken) release(context);
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }

  // Held across a fork, so that the child does not inherit it locked.
  std::mutex& mutex() { return mutex_; }

 private:
  using Pending = std::vector<std::pair<void (*)(void*), void*>>;

  static int RunScheduled(void* /*unused*/) {
    LateReleases& self = Get();
    {
      const std::lock_guard lock(self.mutex_);
      self.is_scheduled_ = false;
    }
    self.Run();
    return 0;
  }

  std::mutex mutex_;
  Pending pending_;
  bool is_scheduled_ = false;
  bool is_closed_ = false;
};

// PyGILState_Check alone says yes to every thread, once the interpreter is gone.
bool HoldsGil() { return PyGILState_GetThisThreadState() != nullptr && PyGILState_Check() != 0; }

}  // namespace

Unlocked::~Unlocked() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {  // Before 3.14, Python ends such a thread with pthread_exit.
    while (true) pause();
  }
}

bool WaitInterruptibly(const std::function<bool(uint64_t)>& wait, uint64_t timeout_ns) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  for (uint64_t left = timeout_ns;;) {
    bool ended = false;
    {
      const Unlocked unlocked;
      ended = wait(std::min(left, kWaitSliceNs));
    }
    LateReleases::Get().Run();
    if (ended) return true;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const auto waited =
        static_cast<uint64_t>(std::chrono::nanoseconds(Clock::now() - start).count());
    if (waited >= timeout_ns) return false;
    left = timeout_ns - waited;
  }
}

void ReleaseWithGil(void (*release)(void*), void* context) noexcept {
  if (HoldsGil()) return release(context);
  try {
    LateReleases::Get().Add(release, context);
  } catch (const std::bad_alloc&) {
    return;  // A leak is all that is left.
  }
}

std::shared_ptr<const void> Share(nb::object object) {
  return {object.release().ptr(), [](PyObject* held) {
            ReleaseWithGil([](void* last) { Py_XDECREF(static_cast<PyObject*>(last)); }, held);
          }};
}

void DefineInterpreter(nb::module_& /*module*/) {
  const auto unlock = [] { LateReleases::Get().mutex().unlock(); };
  pthread_atfork([] { LateReleases::Get().mutex().lock(); }, unlock, unlock);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    LateReleases::Get().Close();
    LateReleases::Get().Run();
  }));
}

}  // namespace davit::python
