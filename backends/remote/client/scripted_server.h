// For tests: a server on loopback, in this process, that says whatever it is told to.

#ifndef DAVIT_BACKENDS_REMOTE_CLIENT_SCRIPTED_SERVER_H_
#define DAVIT_BACKENDS_REMOTE_CLIENT_SCRIPTED_SERVER_H_

#include <functional>
#include <memory>
#include <string>

#include "backends/remote/protocol/framer.h"
#include "remote.pb.h"

namespace davit::remote::client {

class ScriptedServer {
 public:
  // Sees each request on a lane, with a reply that suits one device that does nothing. Returns true
  // for that to be sent, changed or not; or false, if it has answered through the framer.
  using Script = std::function<bool(const wire::Request&, wire::Reply&, Framer&)>;

  static wire::Welcome UsualWelcome();

  explicit ScriptedServer(Script script, const wire::Welcome& welcome = UsualWelcome());
  ~ScriptedServer();

  // "remote:127.0.0.1:PORT".
  const std::string& backend() const { return backend_; }

 private:
  class Service;

  std::unique_ptr<Service> service_;
  std::string backend_;
};

}  // namespace davit::remote::client

#endif  // DAVIT_BACKENDS_REMOTE_CLIENT_SCRIPTED_SERVER_H_
