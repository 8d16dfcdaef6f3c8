// Running kernels from host memory to host memory. See DavitDispatch for the rules.

#ifndef DAVIT_DISPATCH_HPP_
#define DAVIT_DISPATCH_HPP_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "davit/buffer.hpp"
#include "davit/davit.h"
#include "davit/error.hpp"
#include "davit/handle.hpp"
#include "davit/launch.hpp"
#include "davit/pipeline.hpp"
#include "davit/plan.hpp"
#include "davit/views.hpp"

namespace davit::inline v1 {

// The bytes of one output. It can be the input of another dispatch.
class Output {
 public:
  // Not initialised.
  explicit Output(uint64_t bytes) : data_(allocate(bytes)), size_(bytes) {}
  Output(Output&& other) noexcept
      : data_(std::move(other.data_)), size_(std::exchange(other.size_, 0)) {}
  Output& operator=(Output&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  template <Plain T>
  std::span<const T> as() const& {
    if (size_ % sizeof(T) != 0) {
      detail::reject("an output of " + std::to_string(size_) + " bytes is no whole number of " +
                     std::to_string(sizeof(T)) + "-byte values");
    }
    return {reinterpret_cast<const T*>(data()), size_ / sizeof(T)};
  }
  // The view would dangle: keep the outputs in a variable, or use to_vector.
  template <Plain T>
  void as() const&& = delete;

  template <Plain T>
  std::vector<T> to_vector() const {
    const std::span<const T> values = as<T>();
    return {values.begin(), values.end()};
  }

  size_t size() const { return size_; }
  std::byte* data() { return data_.get(); }
  const std::byte* data() const { return data_.get(); }
  std::byte* begin() { return data(); }
  std::byte* end() { return data() + size_; }
  const std::byte* begin() const { return data(); }
  const std::byte* end() const { return data() + size_; }

 private:
  struct Free {
    void operator()(std::byte* bytes) const noexcept { ::operator delete(bytes); }
  };

  static std::byte* allocate(uint64_t bytes) {
    if (void* memory = ::operator new(bytes, std::nothrow)) return static_cast<std::byte*>(memory);
    throw Error(Code::kResourceExhausted,
                "out of host memory for an output of " + std::to_string(bytes) + " bytes");
  }

  std::unique_ptr<std::byte, Free> data_;
  size_t size_;
};

// A dispatch's outputs, by place or by name.
class Outputs {
 public:
  // Storage of the usual sizes for this dispatch: see davit_plan_output_size.
  Outputs(const Pipeline& pipeline, const LaunchPlan& launch, List<Bytes> inputs)
      : plan_(pipeline.plan_) {
    if (pipeline.handle() == nullptr) detail::reject("the pipeline has been moved from");
    const DavitLaunchPlan raw = launch.raw();
    const uint32_t count = plan_->output_count();
    outputs_.reserve(count);
    targets_.reserve(count);
    for (uint32_t index = 0; index < count; ++index) {
      uint64_t bytes = 0;
      check(davit_plan_output_size(pipeline.raw_plan(), &raw, inputs.data(), inputs.size(), index,
                                   &bytes));
      targets_.emplace_back(outputs_.emplace_back(bytes));
    }
  }

  const Output& operator[](size_t place) const& { return outputs_[checked(place)]; }
  const Output& operator[](std::string_view name) const& { return outputs_[place_of(name)]; }
  Output operator[](size_t place) && { return std::move(outputs_[checked(place)]); }
  Output operator[](std::string_view name) && { return std::move(outputs_[place_of(name)]); }

  size_t size() const { return outputs_.size(); }
  auto begin() const { return outputs_.begin(); }
  auto end() const { return outputs_.end(); }

  // For `dispatch_into`, to use the storage again.
  List<MutableBytes> targets() { return targets_; }

 private:
  size_t checked(size_t place) const {
    if (place < size()) return place;
    detail::reject("there is no output " + std::to_string(place) + "; the kernel has " +
                   std::to_string(size()));
  }

  size_t place_of(std::string_view name) const {
    const Binding& binding = plan_->at(name);
    if (binding.output_index) return *binding.output_index;
    detail::reject("binding \"" + std::string(name) + "\" gives no output: its role is " +
                   std::string(name_of(binding.role)));
  }

  std::shared_ptr<const BindingPlan> plan_;
  std::vector<Output> outputs_;
  std::vector<MutableBytes> targets_;
};

namespace detail {

inline DavitDispatch raw_dispatch(DavitPipeline pipeline, const DavitLaunchPlan& launch,
                                  List<Bytes> inputs, List<MutableBytes> outputs,
                                  List<BufferRange> persistent, const char* label = nullptr) {
  auto item = blank<DavitDispatch>();
  item.pipeline = pipeline;
  item.launch = &launch;
  item.inputs = inputs.data();
  item.input_count = inputs.size();
  item.outputs = outputs.data();
  item.output_count = outputs.size();
  item.persistent = persistent.data();
  item.persistent_count = persistent.size();
  item.label = label;
  return item;
}

}  // namespace detail

// Writes into the caller's storage, whose sizes are those of the outputs, and allocates nothing. If
// it throws, the storage is untouched.
inline void dispatch_into(const Pipeline& pipeline, const LaunchPlan& launch, List<Bytes> inputs,
                          List<MutableBytes> outputs, List<BufferRange> persistent = {}) {
  const DavitLaunchPlan raw = launch.raw();
  const DavitDispatch item =
      detail::raw_dispatch(pipeline.handle(), raw, inputs, outputs, persistent);
  check(detail::api().dispatch(nullptr, &item, 1, sizeof(item)));
}

// Inputs are in the order of the plan's places, and `persistent` in the plan's order.
inline Outputs dispatch(const Pipeline& pipeline, const LaunchPlan& launch, List<Bytes> inputs = {},
                        List<BufferRange> persistent = {}) {
  Outputs outputs(pipeline, launch, inputs);
  dispatch_into(pipeline, launch, inputs, outputs.targets(), persistent);
  return outputs;
}

// One item of a batch. It borrows its pipeline and its memory.
struct Dispatch {
  const Pipeline* pipeline = nullptr;
  LaunchPlan launch{};
  std::vector<Bytes> inputs{};
  std::vector<MutableBytes> outputs{};  // For `dispatch_into` only.
  std::vector<BufferRange> persistent{};
  std::string label{};  // Names it in traces and profilers.
};

namespace detail {

inline const Pipeline& pipeline_of(const Dispatch& item) {
  if (item.pipeline == nullptr) reject("an item of the batch has no pipeline");
  return *item.pipeline;
}

// `targets(index)` gives the storage of an item's outputs.
// `use(items, count)` gets the batch as C sees it, unless it is empty.
template <typename Targets, typename Use>
void with_raw_batch(List<Dispatch> batch, Targets targets, Use use) {
  if (batch.size() == 0) return;
  std::vector<DavitLaunchPlan> launches;
  std::vector<DavitDispatch> items;
  launches.reserve(batch.size());
  items.reserve(batch.size());
  for (const Dispatch& item : batch) {
    items.push_back(raw_dispatch(pipeline_of(item).handle(),
                                 launches.emplace_back(item.launch.raw()), item.inputs,
                                 targets(items.size()), item.persistent, unless_empty(item.label)));
  }
  use(items.data(), batch.size());
}

template <typename Targets>
void run_batch(List<Dispatch> batch, Targets targets) {
  with_raw_batch(batch, targets, [](const DavitDispatch* items, uint32_t count) {
    check(api().dispatch(nullptr, items, count, sizeof(DavitDispatch)));
  });
}

}  // namespace detail

// A batch on one device. Its items may run at once; if it throws, no output has been touched.
inline void dispatch_into(List<Dispatch> batch) {
  detail::run_batch(batch,
                    [&](size_t index) { return List<MutableBytes>(batch.data()[index].outputs); });
}

inline std::vector<Outputs> dispatch(List<Dispatch> batch) {
  std::vector<Outputs> results;
  results.reserve(batch.size());
  for (const Dispatch& item : batch) {
    if (!item.outputs.empty()) detail::reject("an item has its own outputs; use dispatch_into");
    results.emplace_back(detail::pipeline_of(item), item.launch, item.inputs);
  }
  detail::run_batch(batch, [&](size_t index) { return results[index].targets(); });
  return results;
}

}  // namespace davit::inline v1

#endif  // DAVIT_DISPATCH_HPP_
