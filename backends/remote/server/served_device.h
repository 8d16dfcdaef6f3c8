// A client's device.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_SERVED_DEVICE_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_SERVED_DEVICE_H_

#include <mutex>

#include "backends/remote/server/objects.h"

namespace davit::remote {

class ServedDevice final : public ServedHandle<ServedDevice, DavitDevice, &DavitApi::device_close> {
 public:
  static constexpr const char* kKind = "device";

  DavitError* Destroy() override;

  // Returns once a new buffer holds only zeros, whatever its memory held before.
  void Clear(const ServedBuffer& buffer);

 private:
  DavitQueue OwnQueue();

  std::mutex mutex_;
  DavitQueue queue_ = nullptr;  // None of the client's work is ever ahead in it.
};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_SERVED_DEVICE_H_
