// A plugin whose table is whatever a test puts here.

#include "davit/abi.h"

DAVIT_EXPORT const DavitApi* davit_shim_table;

const DavitApi* davit_plugin(void) { return davit_shim_table; }
