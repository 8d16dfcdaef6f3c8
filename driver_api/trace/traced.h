// The entry points of libdavit, with a span round each while tracing is on.

#ifndef DAVIT_DRIVER_API_TRACE_TRACED_H_
#define DAVIT_DRIVER_API_TRACE_TRACED_H_

#include "base/abi_bridge.h"
#include "davit/abi_base.h"
#include "driver_api/trace/span.h"

namespace davit::driver::trace {

// As AtBoundary. `call` is a literal.
template <Shown kShown = Shown::kAlways, typename Body>
DavitError* Traced(const char* call, Body body) noexcept {
  if (IsOn()) [[unlikely]] {
    return Span::Run(call, kShown, Body(body));  // A copy, so that `body` can stay in registers.
  }
  return AtBoundary(body);
}

// The same for a call that takes no handle, and so may be the host's first.
template <typename Body>
DavitError* TracedFromStart(const char* call, Body body) noexcept {
  if (DavitError* error = AtBoundary(Start)) return error;
  return Traced(call, body);
}

}  // namespace davit::driver::trace

#endif  // DAVIT_DRIVER_API_TRACE_TRACED_H_
