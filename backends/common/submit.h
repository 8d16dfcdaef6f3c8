// Turns the ABI's command lists into a backend's.

#ifndef DAVIT_BACKENDS_COMMON_SUBMIT_H_
#define DAVIT_BACKENDS_COMMON_SUBMIT_H_

#include "absl/status/statusor.h"
#include "backends/common/handles.h"
#include "davit/abi_work.h"

namespace davit::backend {

// Leaves out commands and waits that can have no effect. Allocates only for a list longer than any
// that the queue has seen.
absl::StatusOr<DavitTicket> Submit(DavitQueueObject& queue, const DavitSubmission& submission);

}  // namespace davit::backend

#endif  // DAVIT_BACKENDS_COMMON_SUBMIT_H_
