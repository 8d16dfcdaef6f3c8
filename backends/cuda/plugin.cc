#include "backends/common/plugin.h"

#include "backends/cuda/backend.h"

const DavitApi* davit_plugin() { return davit::backend::PluginApi<davit::cuda::OpenBackend>(); }
