// A client that speaks the protocol itself, so that it can send what the plugin never would.

#ifndef DAVIT_BACKENDS_REMOTE_TESTS_RAW_CLIENT_H_
#define DAVIT_BACKENDS_REMOTE_TESTS_RAW_CLIENT_H_

#include <cstdint>
#include <memory>
#include <string>

#include "backends/remote/protocol/terms.h"
#include "davit/davit.hpp"
#include "remote.pb.h"

namespace davit::remote {

// It has a connection of its own. A reply's failure and a status of gRPC both throw Error.
class RawClient {
 public:
  explicit RawClient(int port);
  ~RawClient();

  // For the calls that start after this.
  void set_token(const std::string& token) { token_ = token; }

  wire::Welcome Greet(uint32_t oldest = kOldestVersion, uint32_t newest = kNewestVersion);
  void Post(const wire::Request& request);
  wire::Reply Ask(const wire::Request& request, DavitBytes payload = {});
  // Sends one gRPC message on the lane, whatever it holds. The second then reads a reply.
  void SendMessage(const std::string& message);
  wire::Reply AskWithMessage(const std::string& message);
  // Of the last reply.
  const std::string& payload() const { return payload_; }

 private:
  struct Stream;
  struct Channel;

  Stream& Lane();
  wire::Reply ReadReply();

  std::string token_;
  std::string payload_;
  std::unique_ptr<Channel> channel_;
  std::unique_ptr<Stream> posts_;
  std::unique_ptr<Stream> lane_;  // One that has ended is replaced.
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_TESTS_RAW_CLIENT_H_
