// Dispatches that run while the caller does something else. A future owns all the memory that its
// dispatch reads and writes, so none of it can be freed or changed too early.

#ifndef DAVIT_FUTURE_HPP_
#define DAVIT_FUTURE_HPP_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "davit/buffer.hpp"
#include "davit/completion.hpp"
#include "davit/davit.h"
#include "davit/dispatch.hpp"
#include "davit/error.hpp"
#include "davit/launch.hpp"
#include "davit/pipeline.hpp"
#include "davit/views.hpp"

namespace davit::inline v1 {

// Host memory that a future can keep. No span, view or pointer converts to it. Copies share it.
class OwnedBytes {
 public:
  // A container is moved in if it can be, and otherwise copied.
  template <Plain T>
  OwnedBytes(std::vector<T> values) : OwnedBytes(share(std::move(values))) {}
  template <std::same_as<std::string> Text>
  OwnedBytes(Text text) : OwnedBytes(share(std::move(text))) {}
  OwnedBytes(Output output) : OwnedBytes(share(std::move(output))) {}

  // For large inputs that are used again. Nothing may write to them while a future holds them.
  template <Plain T>
  OwnedBytes(std::shared_ptr<const std::vector<T>> values) {
    if (!values) detail::reject("an input's shared_ptr is null");
    bytes_ = *values;
    owner_ = std::move(values);
  }

  static OwnedBytes copy_of(Bytes source) {
    return std::vector<std::byte>(source.span().begin(), source.span().end());
  }

  Bytes bytes() const { return bytes_; }

 private:
  OwnedBytes() = default;

  template <typename Container>
  static OwnedBytes share(Container container) {
    auto kept = std::make_shared<const Container>(std::move(container));
    OwnedBytes result;
    result.bytes_ = *kept;
    result.owner_ = std::move(kept);
    return result;
  }

  std::shared_ptr<const void> owner_;
  Bytes bytes_;
};

// One item of a batch for `dispatch_async`. Its pipeline is borrowed only for that call.
struct AsyncDispatch {
  const Pipeline* pipeline = nullptr;
  LaunchPlan launch{};
  std::vector<OwnedBytes> inputs{};
  std::vector<BufferRange> persistent{};
  std::string label{};
};

template <typename Result>
class Future;

// As `dispatch`. A wrong call throws here, and a failure to run throws from the future.
inline Future<Outputs> dispatch_async(const Pipeline& pipeline, const LaunchPlan& launch,
                                      List<OwnedBytes> inputs = {},
                                      List<BufferRange> persistent = {});
inline Future<std::vector<Outputs>> dispatch_async(List<AsyncDispatch> batch);

// `Result` is Outputs, or for a batch, a vector of them. The destructor waits.
template <typename Result>
class [[nodiscard]] Future {
 public:
  // Each of these throws the dispatch's error, if it has failed.
  void wait() const { state().wait(DAVIT_FOREVER); }
  // Whether it ended in time.
  [[nodiscard]] bool wait_for(Timeout timeout) const { return state().wait(timeout.nanoseconds); }
  [[nodiscard]] bool is_complete() const { return state().wait(0); }

  // Waits, and gives up the result. After that the future is empty.
  Result get() {
    wait();
    const std::unique_ptr<State> ended = std::move(state_);
    if constexpr (std::same_as<Result, Outputs>) {
      return std::move(ended->results.at(0));
    } else {
      return std::move(ended->results);
    }
  }
  bool empty() const { return state_ == nullptr; }

  // See davit_task_notify.
  void then(Callback callback) const {
    DavitTask task = state().task.get();
    detail::PendingCallback pending(std::move(callback));
    if (task == nullptr) return pending.call_now();
    pending.hand_over(
        davit_task_notify(task, detail::PendingCallback::function(), pending.context()));
  }

 private:
  friend Future<Outputs> dispatch_async(const Pipeline&, const LaunchPlan&, List<OwnedBytes>,
                                        List<BufferRange>);
  friend Future<std::vector<Outputs>> dispatch_async(List<AsyncDispatch>);

  explicit Future(List<AsyncDispatch> batch) : state_(std::make_unique<State>(batch)) {}

  struct EndTask {
    void operator()(DavitTask task) const noexcept {
      if (DavitError* error = davit_task_destroy(task)) error->destroy(error);
    }
  };

  struct State {
    explicit State(List<AsyncDispatch> batch) {
      std::vector<Dispatch> borrowed;
      results.reserve(batch.size());
      for (const AsyncDispatch& item : batch) {
        Dispatch& view = borrowed.emplace_back(
            Dispatch{item.pipeline, item.launch, {}, {}, item.persistent, item.label});
        for (const OwnedBytes& input : item.inputs) {
          view.inputs.push_back(inputs.emplace_back(input).bytes());
        }
        results.emplace_back(detail::pipeline_of(view), view.launch, view.inputs);
      }
      const auto targets = [&](size_t index) { return results[index].targets(); };
      detail::with_raw_batch(borrowed, targets, [&](const DavitDispatch* items, uint32_t count) {
        DavitTask started = nullptr;
        check(davit_task_start(nullptr, items, count, sizeof(DavitDispatch), &started));
        task.reset(started);
      });
    }

    bool wait(uint64_t timeout_ns) const {
      uint32_t complete = 1;
      if (task) check(davit_task_wait(task.get(), timeout_ns, &complete));
      return complete != 0;
    }

    std::vector<OwnedBytes> inputs;
    std::vector<Outputs> results;
    std::unique_ptr<DavitTaskObject, EndTask> task;  // Last, so that it ends first.
  };

  const State& state() const {
    if (empty()) detail::reject("the future is empty: its result has been taken, or it was moved");
    return *state_;
  }

  std::unique_ptr<State> state_;
};

inline Future<Outputs> dispatch_async(const Pipeline& pipeline, const LaunchPlan& launch,
                                      List<OwnedBytes> inputs, List<BufferRange> persistent) {
  return Future<Outputs>({AsyncDispatch{.pipeline = &pipeline,
                                        .launch = launch,
                                        .inputs = {inputs.begin(), inputs.end()},
                                        .persistent = {persistent.begin(), persistent.end()}}});
}

inline Future<std::vector<Outputs>> dispatch_async(List<AsyncDispatch> batch) {
  return Future<std::vector<Outputs>>(batch);
}

}  // namespace davit::inline v1

#endif  // DAVIT_FUTURE_HPP_
