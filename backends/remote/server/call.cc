#include "backends/remote/server/call.h"

#include <string>
#include <utility>

namespace davit::remote {
namespace {

constexpr size_t kMostPrintedBytes = 2 << 20;

template <typename Kind>
auto HoldAndFind(Call& call, uint64_t id) {
  std::shared_ptr<Kind> object = call.session.objects.Find<Kind>(id);
  const auto handle = object->handle;
  call.holds.push_back(std::move(object));
  return handle;
}

[[noreturn]] void RefuseWithdrawal() {
  throw BrokenStream(Code::kInvalidArgument, "the protocol was broken: a request was withdrawn");
}

}  // namespace

DavitBuffer Call::FindBuffer(uint64_t id) { return HoldAndFind<ServedBuffer>(*this, id); }

DavitPipeline Call::FindPipeline(uint64_t id) { return HoldAndFind<ServedPipeline>(*this, id); }

DavitList Call::FindList(uint64_t id) {
  return replayed.emplace_back(session.objects.Find<ServedList>(id))->handle;
}

DavitWait Call::FindTicket(uint64_t queue, uint64_t ticket) {
  return session.objects.Find<ServedQueue>(queue)->Dependency(ticket);
}

void Call::ExpectPayload(uint64_t bytes) const {
  if (framer.payload_left() == bytes) return;
  throw Error(Code::kInvalidArgument, "the request's payload has " +
                                          std::to_string(framer.payload_left()) +
                                          " bytes, but it describes " + std::to_string(bytes));
}

void Call::ReadPayload(DavitMutableBytes target) {
  if (!framer.Read(target)) RefuseWithdrawal();
}

std::string_view Call::BorrowPayload(uint64_t most) {
  const std::string_view piece = framer.Borrow(most);
  if (piece.empty()) RefuseWithdrawal();
  return piece;
}

void Call::SendReply(uint64_t payload_bytes, std::span<const DavitBytes> start) {
  reply.clear_printed();
  if (std::string printed = session.prints.Take(kMostPrintedBytes); !printed.empty()) {
    reply.set_printed(std::move(printed));
  }
  framer.SendStart(reply, payload_bytes, start);
  has_replied = true;
}

}  // namespace davit::remote
