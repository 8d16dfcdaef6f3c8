#include "backends/remote/server/streams.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <exception>
#include <new>
#include <optional>

#include "backends/remote/server/call.h"

namespace davit::remote {
namespace {

struct RequestKind {
  wire::Request::KindCase kind;
  void (*serve)(Call& call);
  bool has_payload = false;
};

constexpr auto kRequestKinds = std::to_array<RequestKind>({
    {wire::Request::kDispatch, ServeDispatch, true},
    {wire::Request::kSubmit, ServeSubmit},
    {wire::Request::kWait, ServeWait},
    {wire::Request::kWrite, ServeWrite, true},
    {wire::Request::kRead, ServeRead},
    {wire::Request::kDestroy, ServeDestroy},
    {wire::Request::kOpenBackend, ServeOpenBackend},
    {wire::Request::kOpenDevice, ServeOpenDevice},
    {wire::Request::kCreateBuffer, ServeCreateBuffer},
    {wire::Request::kCreatePipeline, ServeCreatePipeline, true},
    {wire::Request::kCreateQueue, ServeCreateQueue},
    {wire::Request::kPrepareList, ServePrepareList},
    {wire::Request::kUpdateList, ServeUpdateList},
    {wire::Request::kFindVariable, ServeFindVariable},
    {wire::Request::kResidency, ServeResidency},
    {wire::Request::kCounters, ServeCounters},
    {wire::Request::kBudget, ServeBudget},
    {wire::Request::kTrim, ServeTrim},
    {wire::Request::kFindings, ServeFindings},
    {wire::Request::kCompile, ServeCompile, true},
    {wire::Request::kWarm, ServeWarm, true},
    {wire::Request::kReport, ServeReport, true},
});

void ServeByKind(Call& call) {
  const auto found = std::ranges::find(kRequestKinds, call.request.kind_case(), &RequestKind::kind);
  if (found == kRequestKinds.end()) {
    throw Error(Code::kInvalidArgument, "the request is of no kind that this server knows");
  }
  if (!found->has_payload) call.ExpectPayload(0);
  found->serve(call);
}

// Gives the failure of `action`, unless that leaves the stream unusable.
template <typename Action>
std::optional<Error> FailureOf(Action action) {
  try {
    action();
    return std::nullopt;
  } catch (const BrokenStream&) {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Code::kResourceExhausted, "the server is out of memory; free some");
  } catch (const std::exception& error) {
    return Error(Code::kInternal, std::string("the server failed: ") + error.what());
  }
}

void ServePosted(Call& call) {
  ObjectTable& objects = call.session.objects;
  call.ExpectPayload(0);
  if (call.request.has_submit()) {
    const auto queue = objects.Find<ServedQueue>(call.request.submit().queue());
    if (const auto failure = FailureOf([&] { ServeSubmit(call); })) queue->Fail(*failure);
  } else if (call.request.kind_case() == wire::Request::kDestroy) {
    // A lost device is reported by every other call.
    Disregard(objects.Remove(call.request.destroy())->Destroy());
  } else {
    throw Error(Code::kInvalidArgument, "only `submit` and `destroy` may be posted");
  }
}

}  // namespace

void Streams::ServeLane(Framer& framer) {
  for (bool is_open = true; is_open;) {
    Call call(session_, framer);
    const std::optional<Error> failure = FailureOf([&] {
      is_open = framer.Receive(call.request, session_.max_head_bytes());
      if (!is_open) return;
      if (AwaitTurn(call.request)) ServeByKind(call);
    });
    // A client reads nothing until it has sent all, so an earlier reply could block both sides.
    framer.Skip();
    if (failure) {
      if (call.has_replied) framer.Withdraw();
      Encode(*failure, *call.reply.mutable_failure());
    }
    if (is_open && (failure || !call.has_replied)) call.SendReply();
  }
}

void Streams::ServePosts(Framer& framer) {
  while (true) {
    {
      Call call(session_, framer);
      if (!framer.Receive(call.request, session_.max_head_bytes())) return;
      ServePosted(call);
    }
    if (++posts_served_ < least_awaited_) continue;
    const std::lock_guard lock(mutex_);
    least_awaited_ = UINT64_MAX;
    progress_.notify_all();
  }
}

bool Streams::AwaitTurn(wire::Request& request) {
  using Clock = std::chrono::steady_clock;
  constexpr uint64_t kLongestTimedNs = uint64_t{1} << 60;  // Decades, and far from an overflow.
  const uint64_t count = request.after();
  if (posts_served_ >= count) return true;
  const auto has_come = [&] {
    least_awaited_ = std::min<uint64_t>(least_awaited_, count);
    return posts_served_ >= count;
  };
  std::unique_lock lock(mutex_);
  if (!request.has_wait() || request.wait().timeout_ns() > kLongestTimedNs) {
    progress_.wait(lock, has_come);
    return true;
  }
  // A post is held up for as long as too much is queued, and a wait must keep its time-out.
  wire::Wait& wait = *request.mutable_wait();
  const Clock::time_point end = Clock::now() + std::chrono::nanoseconds(wait.timeout_ns());
  const bool is_in_turn = progress_.wait_until(lock, end, has_come);
  lock.unlock();
  wait.set_timeout_ns(std::max<int64_t>(std::chrono::nanoseconds(end - Clock::now()).count(), 0));
  return is_in_turn || session_.objects.Find<ServedQueue>(wait.queue())->HasTicket(wait.ticket());
}

}  // namespace davit::remote
