// One request while it is served, and the functions that serve each kind.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_CALL_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_CALL_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backends/remote/protocol/convert.h"
#include "backends/remote/protocol/framer.h"
#include "backends/remote/server/served_list.h"
#include "backends/remote/server/session.h"

namespace davit::remote {

class Call final : public Resolver {
 public:
  Call(Session& its_session, Framer& its_framer) : session(its_session), framer(its_framer) {}

  // Buffers and pipelines are added to `holds`, and lists to `replayed`.
  DavitBuffer FindBuffer(uint64_t id) override;
  DavitPipeline FindPipeline(uint64_t id) override;
  DavitList FindList(uint64_t id) override;
  DavitWait FindTicket(uint64_t queue, uint64_t ticket) override;

  // Throws unless the request's payload has that size.
  void ExpectPayload(uint64_t bytes) const;
  void ReadPayload(DavitMutableBytes target);
  // Some more of the payload, which has not ended, until the next call.
  std::string_view BorrowPayload(uint64_t most = UINT64_MAX);

  // Sends `reply`, with what has been printed. It is sent for a function that does not do so.
  void SendReply(uint64_t payload_bytes = 0, std::span<const DavitBytes> start = {});

  Session& session;
  Framer& framer;
  wire::Request request;
  wire::Reply reply;
  bool has_replied = false;
  Arena arena;
  Holds holds;
  std::vector<std::shared_ptr<ServedList>> replayed;
};

// Each throws the failure to reply with.

// device_calls.cc
void ServeOpenBackend(Call& call);
void ServeOpenDevice(Call& call);
void ServeCreateBuffer(Call& call);
void ServeDestroy(Call& call);
void ServeCounters(Call& call);
void ServeBudget(Call& call);
void ServeTrim(Call& call);
void ServeFindings(Call& call);

// pipeline_calls.cc
void ServeCreatePipeline(Call& call);
void ServeFindVariable(Call& call);
void ServeResidency(Call& call);
void ServeCompile(Call& call);
void ServeWarm(Call& call);
void ServeReport(Call& call);

// queue_calls.cc
void ServeCreateQueue(Call& call);
void ServeSubmit(Call& call);
void ServeWait(Call& call);
void ServePrepareList(Call& call);
void ServeUpdateList(Call& call);

// transfer_calls.cc
void ServeWrite(Call& call);
void ServeRead(Call& call);
void ServeDispatch(Call& call);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_CALL_H_
