// Calls whose arrays are on the device.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_QUEUED_CALL_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_QUEUED_CALL_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "hosts/python/src/call/call.h"
#include "hosts/python/src/lane.h"

namespace davit::python {

// Chooses the queue of a bound call, and checks it.
class QueuedCall {
 public:
  explicit QueuedCall(Call& call);

  // Call it once.
  void Submit();

 private:
  void NoteStreams();
  void ChooseLane();
  void AddOutput(const Blank& blank);
  DavitBufferRange RangeOf(size_t slot);
  void WriteCommands();
  void OrderOtherStreams(const Lane& lane, bool is_before) const;
  void Lend(const Mark& mark);

  Call& call_;
  PyDevice& device_;
  std::shared_ptr<Lane> lane_;
  std::vector<uintptr_t> other_streams_;  // Current ones that the launch does not go to.
  bool has_foreign_arrays_ = false;
  bool writes_unordered_array_ = false;  // One whose library has no current stream.
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_QUEUED_CALL_H_
