#include "backends/remote/client/call.h"

#include <grpc/byte_buffer.h>
#include <grpc/grpc.h>
#include <grpc/slice.h>
#include <grpc/support/time.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "backends/remote/protocol/terms.h"

namespace davit::remote::client {
namespace {

std::string_view ViewOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

gpr_timespec AsTimespec(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::microseconds>(deadline - Clock::now());
  if (left.count() <= 0) return gpr_inf_past(GPR_CLOCK_MONOTONIC);
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_micros(left.count(), GPR_TIMESPAN));
}

using Message = std::unique_ptr<grpc_byte_buffer, void (*)(grpc_byte_buffer*)>;

}  // namespace

// All that gRPC reads or writes until the operations end.
struct Call::State {
  // A batch's tag points at its own count of these.
  enum Batch { kSending = kSend, kReceiving = kReceive, kEnding = kEnd, kOpening, kBatchKinds };

  ~State() {
    grpc_call_unref(call);
    grpc_completion_queue_shutdown(queue);
    grpc_completion_queue_destroy(queue);
    grpc_byte_buffer_destroy(received);
    grpc_metadata_array_destroy(&headers);
    grpc_metadata_array_destroy(&trailers);
    grpc_slice_unref(credential.value);
    grpc_slice_unref(details);
  }

  void Start(Batch batch, std::span<const grpc_op> operations) {
    const grpc_call_error refusal =
        grpc_call_start_batch(call, operations.data(), operations.size(), &pending[batch], nullptr);
    if (refusal == GRPC_CALL_OK) {
      ++pending[batch];
    } else if (batch == kSending) {
      send_failed = true;
    }
  }

  bool Await(int batch, Clock::time_point deadline) {
    while (pending[batch] != 0) {
      const grpc_event event = grpc_completion_queue_next(queue, AsTimespec(deadline), nullptr);
      if (event.type != GRPC_OP_COMPLETE) return false;
      --*static_cast<int*>(event.tag);
      if (event.tag == &pending[kSending] && event.success == 0) send_failed = true;
    }
    return true;
  }

  bool Drain(Clock::time_point deadline) {
    for (int batch = 0; batch < kBatchKinds; ++batch) {
      if (!Await(batch, deadline)) return false;
    }
    return true;
  }

  // A write that is stuck in the socket does not end when its call is cancelled. Such calls are
  // kept here, and freed when a later one finds that they have ended.
  static void Retire(std::unique_ptr<State> state) {
    struct Abandoned {
      std::mutex mutex;
      std::vector<std::unique_ptr<State>> states;
    };
    static Abandoned* const abandoned = std::make_unique<Abandoned>().release();
    grpc_call_cancel(state->call, nullptr);
    const bool has_ended = state->Drain(Clock::now() + std::chrono::milliseconds(20));
    const std::scoped_lock lock(abandoned->mutex);
    std::erase_if(abandoned->states, [](const auto& each) { return each->Drain({}); });
    if (!has_ended) abandoned->states.push_back(std::move(state));
  }

  grpc_completion_queue* const queue = grpc_completion_queue_create_for_next(nullptr);
  grpc_call* call = nullptr;
  std::array<int, kBatchKinds> pending = {};
  bool send_failed = false;
  grpc_metadata credential = {.key = grpc_slice_from_static_string(kTokenKey),
                              .value = grpc_empty_slice()};
  Message staged{nullptr, grpc_byte_buffer_destroy};
  Message sent{nullptr, grpc_byte_buffer_destroy};
  grpc_byte_buffer* received = nullptr;
  grpc_metadata_array headers = {};
  grpc_metadata_array trailers = {};
  grpc_status_code code = GRPC_STATUS_UNKNOWN;
  grpc_slice details = grpc_empty_slice();
};

Call::Call(grpc_channel* channel, const char* method, const std::string& token) {
  const std::string credential = kTokenPrefix + token;
  state_ = std::make_unique<State>();
  State& state = *state_;
  state.call = grpc_channel_create_call(channel, nullptr, GRPC_PROPAGATE_DEFAULTS, state.queue,
                                        grpc_slice_from_static_string(method), nullptr,
                                        gpr_inf_future(GPR_CLOCK_MONOTONIC), nullptr);
  state.credential.value = grpc_slice_from_copied_string(credential.c_str());

  grpc_op open = {.op = GRPC_OP_SEND_INITIAL_METADATA};
  open.data.send_initial_metadata = {.count = token.empty() ? 0U : 1U,
                                     .metadata = &state.credential};
  state.Start(State::kOpening, {&open, 1});
  grpc_op headers = {.op = GRPC_OP_RECV_INITIAL_METADATA};
  headers.data.recv_initial_metadata = {&state.headers};
  state.Start(State::kOpening, {&headers, 1});
  grpc_op end = {.op = GRPC_OP_RECV_STATUS_ON_CLIENT};
  end.data.recv_status_on_client = {&state.trailers, &state.code, &state.details, nullptr};
  state.Start(State::kEnding, {&end, 1});
}

Call::~Call() { State::Retire(std::move(state_)); }

// The host's memory cannot be lent instead, since an abandoned write may read it at any later time.
void Call::Stage(std::span<const std::string_view> pieces) {
  size_t size = 0;
  for (const std::string_view piece : pieces) size += piece.size();
  grpc_slice slice = grpc_slice_malloc(size);
  auto* next = reinterpret_cast<char*>(GRPC_SLICE_START_PTR(slice));
  for (const std::string_view piece : pieces) next = std::copy(piece.begin(), piece.end(), next);
  state_->staged.reset(grpc_raw_byte_buffer_create(&slice, 1));
  grpc_slice_unref(slice);
}

void Call::StartSend() {
  state_->sent = std::move(state_->staged);
  grpc_op send = {.op = GRPC_OP_SEND_MESSAGE};
  send.data.send_message = {state_->sent.get()};
  state_->Start(State::kSending, {&send, 1});
}

void Call::StartClose() {
  const grpc_op close = {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT};
  state_->Start(State::kSending, {&close, 1});
}

void Call::StartReceive() {
  grpc_byte_buffer_destroy(std::exchange(state_->received, nullptr));
  grpc_op receive = {.op = GRPC_OP_RECV_MESSAGE};
  receive.data.recv_message = {&state_->received};
  state_->Start(State::kReceiving, {&receive, 1});
}

void Call::StartUnary(std::string_view request) {
  Stage({&request, 1});
  state_->sent = std::move(state_->staged);
  grpc_op operations[2] = {{.op = GRPC_OP_SEND_MESSAGE}, {.op = GRPC_OP_SEND_CLOSE_FROM_CLIENT}};
  operations[0].data.send_message = {state_->sent.get()};
  state_->Start(State::kSending, operations);
  StartReceive();
}

bool Call::Await(Operation operation, Clock::time_point deadline) {
  return state_->Await(operation, deadline);
}

bool Call::send_failed() const { return state_->send_failed; }

bool Call::Received(std::vector<std::string_view>& pieces) const {
  if (state_->received == nullptr) return false;
  const grpc_slice_buffer& slices = state_->received->data.raw.slice_buffer;
  for (const grpc_slice& slice : std::span(slices.slices, slices.count)) {
    pieces.push_back(ViewOf(slice));
  }
  return true;
}

Error Call::status() const {
  return {static_cast<Code>(state_->code), std::string(ViewOf(state_->details))};
}

}  // namespace davit::remote::client
