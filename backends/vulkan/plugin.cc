#include "backends/common/plugin.h"

#include "backends/vulkan/backend.h"

const DavitApi* davit_plugin() { return davit::backend::PluginApi<davit::vulkan::OpenBackend>(); }
