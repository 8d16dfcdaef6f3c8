// What traces say of queues and of work. The layer calls these once it has checked the arguments.

#ifndef DAVIT_DRIVER_API_TRACE_WORK_H_
#define DAVIT_DRIVER_API_TRACE_WORK_H_

#include <string>

#include "davit/abi.h"
#include "driver_api/layer/objects.h"
#include "driver_api/layer/translation.h"
#include "driver_api/trace/span.h"

namespace davit::driver::trace {

// Gives a new queue its name, and a track if there is a file and the device can be timed.
void AddQueue(Span& span, Queue& queue);

// In place of the plugin's queue_submit. `submission` is as the plugin gets it.
DavitError* Submit(Span& span, Queue& queue, const DavitSubmission& submission,
                   const Translation& translation, DavitTicket& ticket);

// By the first item's label, or else its kernel.
std::string NameOfBatch(const Translation& batch);
void DescribeBatch(Span& span, const Translation& batch);

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_WORK_H_
