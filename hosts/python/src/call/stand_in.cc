#include "hosts/python/src/call/stand_in.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// Waking a thread costs more than a small dispatch, so each side watches for a while first.
constexpr std::chrono::microseconds kBusyWatch{40};
constexpr std::chrono::microseconds kYieldingWatch{400};

constexpr size_t kCacheLineBytes = 64;
constexpr int kLooksPerClockReading = 16;

// Leaves the core to its other hardware thread, which may be the one that is awaited.
void Relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

void Prefetch(const Errand* errand) {
  for (size_t offset = 0; offset < Errand::kFetchedBytes; offset += kCacheLineBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(errand) + offset);
  }
}

// Its cache lines are its own, since both threads watch them.
class alignas(2 * kCacheLineBytes) StandIn {
 public:
  static std::shared_ptr<StandIn> Start() {
    auto started = std::make_shared<StandIn>();
    std::thread([started] { started->Serve(); }).detach();
    return started;
  }

  void Post(Errand* errand) {
    errand_ = errand;
    Announce(State::kPosted);
  }

  bool AwaitEnd(uint64_t timeout_ns) {
    return Await(State::kIdle, std::chrono::nanoseconds(timeout_ns));
  }

  // False if the errand has ended. Otherwise the thread owns it, and ends with it.
  bool Abandon() {
    State expected = State::kPosted;
    return state_.compare_exchange_strong(expected, State::kAbandoned);
  }

 private:
  enum class State : uint8_t { kIdle, kPosted, kAbandoned };

  void Serve() {
    pthread_setname_np(pthread_self(), "davit dispatch");
    for (State expected = State::kPosted; expected == State::kPosted;) {
      while (!Await(State::kPosted, std::chrono::hours(24))) continue;
      Prefetch(errand_);
      errand_->Run();
      if (state_.compare_exchange_strong(expected, State::kIdle)) WakeSleepers();
    }
    ReleaseWithGil([](void* errand) { std::unique_ptr<Errand>(static_cast<Errand*>(errand)); },
                   errand_);
  }

  void Announce(State state) {
    state_.store(state);
    WakeSleepers();
  }

  void WakeSleepers() {
    if (sleepers_.load() == 0) return;
    const std::lock_guard lock(mutex_);
    changed_.notify_all();
  }

  // An errand that is abandoned before it starts still counts as posted.
  bool Await(State wanted, std::chrono::nanoseconds timeout) {
    const auto has_come = [&] {
      return (state_.load() == State::kIdle) == (wanted == State::kIdle);
    };
    const auto start = std::chrono::steady_clock::now();
    for (auto now = start; now - start < kYieldingWatch; now = std::chrono::steady_clock::now()) {
      for (int look = 0; look < kLooksPerClockReading; ++look) {
        if (has_come()) return true;
        Relax();
      }
      if (now - start > kBusyWatch) std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++sleepers_;
    const bool came = changed_.wait_for(lock, timeout, has_come);
    --sleepers_;
    return came;
  }

  std::atomic<State> state_ = State::kIdle;
  std::atomic<int> sleepers_ = 0;
  Errand* errand_ = nullptr;
  std::mutex mutex_;
  std::condition_variable changed_;
};

// Guarded by the GIL, and never destroyed.
struct MainThread {
  static MainThread& Get() {
    static MainThread& only = *std::make_unique<MainThread>().release();
    return only;
  }

  // The thread that forked is the child's main one, and its only one.
  static void ResetAfterFork() {
    Get().identity = PyThread_get_thread_ident();
    std::ignore = std::make_unique<std::shared_ptr<StandIn>>(std::move(Get().idle)).release();
  }

  unsigned long identity = 0;  // NOLINT(google-runtime-int)
  std::shared_ptr<StandIn> idle;
};

}  // namespace

bool HandlesSignals() {
  MainThread& main = MainThread::Get();
  if (main.identity == 0) {
    main.identity = nb::cast<uint64_t>(Imported("threading", "main_thread")().attr("ident"));
    pthread_atfork(nullptr, nullptr, MainThread::ResetAfterFork);
  }
  return main.identity == PyThread_get_thread_ident();
}

// A signal's handler may itself call a kernel, so the stand-in is out of reach while it is busy.
void RunInterruptibly(std::unique_ptr<Errand>& errand) {
  std::shared_ptr<StandIn>& idle = MainThread::Get().idle;
  std::shared_ptr<StandIn> stand_in = idle ? std::move(idle) : StandIn::Start();
  stand_in->Post(errand.get());
  try {
    errand->Meanwhile();
    WaitInterruptibly([&](uint64_t timeout_ns) { return stand_in->AwaitEnd(timeout_ns); });
  } catch (...) {
    if (stand_in->Abandon()) {
      std::ignore = errand.release();
    } else {
      idle = std::move(stand_in);
    }
    throw;
  }
  idle = std::move(stand_in);
}

}  // namespace davit::python
