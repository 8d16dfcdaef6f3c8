#include "backends/common/plugin.h"

#include "backends/null/backend.h"

const DavitApi* davit_plugin() { return davit::backend::PluginApi<davit::null::OpenBackend>(); }
