#include "backends/cuda/simulator/machine.h"

#include <pthread.h>

#include <string_view>

#include "backends/cuda/simulator/schedule.h"

namespace davit::cuda::simulator {
namespace {

Machine& MakeMachine() {
  Machine& machine = *std::make_unique<Machine>().release();
  for (int device = 0; device < kDeviceCount; ++device) {
    const auto context = machine.Add<Context>(nullptr, /*kind=*/nullptr);
    context->device = device;
    context->primary = true;
    machine.contexts.push_back(context);
  }
  pthread_atfork([] { Machine::Get().mutex.lock(); }, [] { Machine::Get().mutex.unlock(); },
                 [] {
                   Machine& child = Machine::Get();
                   child.forked = child.initialized;
                   child.mutex.unlock();
                 });
  return machine;
}

CUresult StrikeIfPlanned(Machine& machine, std::string_view name) {
  if (!machine.failure) return CUDA_SUCCESS;
  Failure& failure = *machine.failure;
  const bool matches = failure.call.empty() || failure.call == "cu" + std::string(name);
  if (!matches || failure.nth-- > 1) return CUDA_SUCCESS;
  failure.nth = 1;
  if (machine.failed_call.empty()) machine.failed_call = "cu" + std::string(name);
  const CUresult error = failure.error;
  const Failure::Kind kind = failure.kind;
  if (kind != Failure::Kind::kFromThenOn) machine.failure.reset();
  if (kind != Failure::Kind::kFault) return error;
  Context* const current = ContextStack::OfThisThread().top();
  Context& victim = current != nullptr ? *current : *machine.contexts[0];
  if (victim.active) machine.Fault(victim, error);
  return CUDA_SUCCESS;
}

}  // namespace

Machine& Machine::Get() {
  static Machine& machine = MakeMachine();
  return machine;
}

ContextStack& ContextStack::OfThisThread() {
  thread_local ContextStack stack = {};
  return stack;
}

CUresult Machine::Enter(const char* name, Needs needs) {
  current_call = name;
  ++call_counts[name];
  const bool finishes = needs == Needs::kInitToFinish || needs == Needs::kContextToFinish;
  CUresult error = StrikeIfPlanned(*this, name);
  if (!finishes) FailUnless(error == CUDA_SUCCESS, error);
  if (needs == Needs::kNothing) return CUDA_SUCCESS;
  FailUnless(!shut_down, CUDA_ERROR_DEINITIALIZED);
  Require(!forked, "the process was forked after cuInit", CUDA_ERROR_NOT_INITIALIZED);
  Require(initialized, "cuInit has not been called", CUDA_ERROR_NOT_INITIALIZED);
  if (needs == Needs::kContext || needs == Needs::kContextToFinish) {
    if (const CUresult fault = Current().fault; fault != CUDA_SUCCESS) error = fault;
  }
  if (!finishes) FailUnless(error == CUDA_SUCCESS, error);
  return error;
}

void Machine::Violate(const std::string& rule) {
  constexpr size_t kMostKept = 100;
  if (violations.size() == kMostKept) return;
  violations.push_back(std::string("cu") + current_call + ": " + rule);
}

Context& Machine::Current() const {
  Context* const context = ContextStack::OfThisThread().top();
  Require(context != nullptr, "no context is current", CUDA_ERROR_INVALID_CONTEXT);
  Require(context->active, "the current context was destroyed", CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *context;
}

void Machine::Fault(Context& context, CUresult error) {
  if (context.fault == CUDA_SUCCESS) context.fault = error;
  Abandon(*this, context);
}

void Machine::Remove(uint64_t handle) {
  if (const auto node = objects.extract(handle)) node.mapped()->ended = true;
}

}  // namespace davit::cuda::simulator
