// Loads, stores and atomics through device addresses.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_STEPS_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_STEPS_H_

#include <cstdint>

#include "backends/null/executor/address_book.h"
#include "backends/null/executor/handlers.h"
#include "backends/null/executor/step.h"
#include "compiler/ir/ir.h"

namespace davit::null {

// For scalar number `part` of the access.
AddressSite SiteOf(const ir::Module& module, const ir::Instruction& access, uint32_t part);

// (address, value, expected); `detail` is the site. An address that the launch may not reach ends
// the workgroup. Null if there is no such atomic.
Handler AddressHandler(ir::Op op, AccessForm form);

// Ends the workgroup if an address has failed the launch, so that it cannot wait for ever on one
// that was ended.
const Step* EndIfFailed(const Step* step, Workgroup& workgroup);

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_ADDRESS_STEPS_H_
