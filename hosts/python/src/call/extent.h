// The size of a launch, and of the outputs that its caller left out.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_EXTENT_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_EXTENT_H_

#include "hosts/python/src/call/call.h"

namespace davit::python {

// Fills the count and the grid of `call.launch`, and `call.blanks`. Raises where it could only
// guess.
void SettleExtent(Call& call);

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_EXTENT_H_
