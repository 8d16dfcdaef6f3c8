#include "hosts/python/src/call/host_calls.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <list>
#include <memory_resource>
#include <utility>

#include "hosts/python/src/call/stand_in.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

void* HostPointerOf(const Operand& operand) {
  return reinterpret_cast<void*>(operand.address);  // NOLINT(performance-no-int-to-ptr)
}

// A larger output takes so long to fill that making it does not matter.
constexpr uint64_t kLargestReadyOutput = 64 << 10;

nb::object MakeHostOutput(const Signature& signature, const Blank& blank) {
  const Slot& slot = signature.slots[blank.slot];
  const nb::object& make =
      takes_input(slot.binding.role) ? signature.host_zeros : signature.host_empty;
  return make(blank.shape, slot.dtype);
}

void SupplyHostOutput(Call& call, Blank& blank) {
  Operand& operand = call.operands[blank.slot];
  if (!blank.ready.is_valid()) {
    operand.Describe(MakeHostOutput(call.signature, blank), /*needs_shape=*/false);
    return;
  }
  operand.object = std::move(blank.ready);
  operand.place = Operand::Place::kHost;
  operand.address = blank.ready_address;
  operand.bytes = blank.bytes;
}

class HostDispatch final : public Errand {
 public:
  HostDispatch(nb::handle launcher, bool is_interruptible)
      : launcher_(nb::borrow(launcher)), is_interruptible_(is_interruptible) {}

  ~HostDispatch() override {
    if (error_ != nullptr) error_->destroy(error_);
  }

  void Prepare(const std::vector<std::unique_ptr<Call>>& calls) {
    // The items point into these.
    const size_t most = calls.size() * calls.front()->operands.size();
    items_.reserve(calls.size());
    inputs_.reserve(most);
    outputs_.reserve(most);
    for (const std::unique_ptr<Call>& call : calls) Add(*call);
    CheckOutputsAreApart();
    if (calls.front()->is_repeat) repeated_ = calls.front().get();
    if (calls.size() == 1) return;
    for (const std::unique_ptr<Call>& call : calls) CheckIsNotFed(*call);
  }

  void Run() noexcept override {
    DavitError* const error = detail::api().dispatch(
        nullptr, items_.data(), static_cast<uint32_t>(items_.size()), sizeof(DavitDispatch));
    if (error != nullptr) error_ = error;  // A store would take the cache line from the caller.
  }

  // A call that was like the last is probably in a loop, so the next one's outputs are made now.
  void Meanwhile() override {
    if (repeated_ == nullptr) return;
    for (Blank& blank : repeated_->blanks) {
      if (blank.bytes > kLargestReadyOutput) continue;
      nb::object made = MakeHostOutput(repeated_->signature, blank);
      const HostBytes memory(made, "an output", /*is_written=*/true);
      blank.ready_address = reinterpret_cast<uintptr_t>(memory.data());
      blank.ready = std::move(made);
    }
  }

  void Finish() {
    check(std::exchange(error_, nullptr));
    if (drafts_.empty()) return;
    const Unlocked unlocked;
    for (const Draft& draft : drafts_) {
      std::memcpy(draft.target, HostPointerOf(draft.storage), draft.storage.bytes);
    }
  }

  bool caches_outputs() const { return caches_outputs_; }

 private:
  // Takes an output in the place of the caller's array, until the wait has ended.
  struct Draft {
    Operand storage;
    void* target = nullptr;
  };

  struct Target {
    const Call* call;
    size_t slot;

    const Operand& operand() const { return call->operands[slot]; }
  };

  // `dispatch` starts an output as zeros, but an array that is given keeps what is not written.
  static const Pipeline& PipelineFor(const Call& call) {
    Signature& signature = call.signature;
    bool keeps = false;
    for (size_t slot = 0; slot < call.operands.size(); ++slot) {
      keeps |=
          signature.slots[slot].binding.role == Role::kOutput && call.operands[slot].bytes != 0;
    }
    return signature.HostPipeline(
        keeps, signature.pipeline->caches_outputs() && signature.device->distrusts_output_cache);
  }

  const DavitLaunchPlan* CopyOf(const DavitLaunchPlan& launch) {
    std::pmr::polymorphic_allocator<std::byte> allocator(&memory_);
    auto* const copy = allocator.new_object<DavitLaunchPlan>(launch);
    if (const size_t bytes = launch.parameters.size; bytes != 0) {
      copy->parameters.data =
          std::memcpy(allocator.allocate_bytes(bytes), launch.parameters.data, bytes);
    }
    return copy;
  }

  void Add(Call& call) {
    const Pipeline& pipeline = PipelineFor(call);
    caches_outputs_ |= pipeline.caches_outputs();
    const BindingPlan& plan = pipeline.plan();
    DavitDispatch& item = items_.emplace_back(detail::blank<DavitDispatch>());
    item.pipeline = pipeline.handle();
    item.launch = CopyOf(call.launch);
    item.input_count = plan.input_count();
    item.output_count = plan.output_count();
    inputs_.resize(inputs_.size() + item.input_count);
    outputs_.resize(outputs_.size() + item.output_count);
    const std::span inputs = std::span(inputs_).last(item.input_count);
    const std::span outputs = std::span(outputs_).last(item.output_count);
    item.inputs = inputs.data();
    item.outputs = outputs.data();
    auto blank = call.blanks.begin();
    size_t slot = 0;
    for (const Binding& binding : plan.bindings) {
      if (binding.role == Role::kShared) continue;
      Operand& operand = call.operands[slot];
      const bool is_blank = blank != call.blanks.end() && blank->slot == slot;
      if (is_blank) SupplyHostOutput(call, *blank++);
      if (binding.input_index)
        inputs[*binding.input_index] = {HostPointerOf(operand), operand.bytes};
      if (binding.output_index) {
        void* const storage = is_blank ? HostPointerOf(operand) : StorageFor({&call, slot});
        outputs[*binding.output_index] = {storage, operand.bytes};
      }
      if (binding.role == Role::kPersistent) call.ranges.push_back(SettledRangeOf(operand));
      ++slot;
    }
    item.persistent = call.ranges.data();
    item.persistent_count = static_cast<uint32_t>(call.ranges.size());
  }

  // `dispatch` is ordered with no queue.
  static DavitBufferRange SettledRangeOf(const Operand& operand) {
    if (operand.buffer == nullptr) return {};
    operand.buffer->memory->last_use.Wait();
    return operand.buffer->range();
  }

  void* StorageFor(Target target) {
    const Operand& operand = target.operand();
    if (operand.bytes == 0) return nullptr;
    targets_.push_back(target);
    if (!is_interruptible_) return HostPointerOf(operand);
    Draft& draft = drafts_.emplace_back();
    draft.storage.Describe(target.call->signature.host_empty(operand.bytes, "B"));
    draft.target = HostPointerOf(operand);
    return HostPointerOf(draft.storage);
  }

  void CheckOutputsAreApart() {
    std::ranges::sort(targets_, {},
                      [](Target each) { return std::pair(each.operand().address, each.slot); });
    const auto first = std::ranges::adjacent_find(targets_, [](Target low, Target high) {
      return low.operand().address + low.operand().bytes > high.operand().address;
    });
    if (first == targets_.end()) return;
    const Target second = first[1];
    second.call->Fail(PyExc_ValueError, second.slot,
                      "shares memory with " + first->call->NameOf(first->slot) +
                          (first->call == second.call ? "" : " of another item") +
                          ", and the kernel writes both; pass separate arrays");
  }

  // Needs the targets sorted and apart.
  void CheckIsNotFed(const Call& call) const {
    for (size_t slot = 0; slot < call.operands.size(); ++slot) {
      const Operand& read = call.operands[slot];
      if (read.place != Operand::Place::kHost || read.bytes == 0) continue;
      auto target = std::ranges::partition_point(targets_, [&](Target each) {
        return each.operand().address + each.operand().bytes <= read.address;
      });
      for (; target != targets_.end(); ++target) {
        if (target->operand().address >= read.address + read.bytes) break;
        if (target->call == &call) continue;
        call.Fail(PyExc_ValueError, slot,
                  "shares memory with " + call.NameOf(target->slot) +
                      " of another item, which may run at the same time; pass a copy of it, or "
                      "make separate calls");
      }
    }
  }

  std::array<std::byte, kFetchedBytes * 2 / 3> nearby_;
  nb::object launcher_;
  bool is_interruptible_;
  bool caches_outputs_ = false;
  Call* repeated_ = nullptr;
  // What Run reads of a single call lies in the object itself.
  std::pmr::monotonic_buffer_resource memory_{nearby_.data(), nearby_.size()};
  std::pmr::vector<DavitDispatch> items_{&memory_};
  std::pmr::vector<DavitBytes> inputs_{&memory_};
  std::pmr::vector<DavitMutableBytes> outputs_{&memory_};
  std::vector<Target> targets_;
  std::list<Draft> drafts_;
  DavitError* error_ = nullptr;

 public:
  std::vector<std::unique_ptr<Call>> abandoned_calls;  // Last, as they need the launcher.
};

}  // namespace

void RunOnHost(nb::handle launcher, std::vector<std::unique_ptr<Call>>& calls) {
  const bool is_interruptible = HandlesSignals();
  std::unique_ptr<Errand> errand = std::make_unique<HostDispatch>(launcher, is_interruptible);
  auto& dispatch = static_cast<HostDispatch&>(*errand);
  dispatch.Prepare(calls);
  if (!is_interruptible) {
    const Unlocked unlocked;
    dispatch.Run();
  } else {
    try {
      RunInterruptibly(errand);
    } catch (...) {
      // The cache copies the inputs once the kernel has run, and by then they may have changed.
      if (!errand && dispatch.caches_outputs()) {
        calls.front()->signature.device->distrusts_output_cache = true;
      }
      // The stand-in destroys it only under the GIL, which this thread holds.
      if (!errand) dispatch.abandoned_calls = std::exchange(calls, {});
      throw;
    }
  }
  dispatch.Finish();
}

}  // namespace davit::python
