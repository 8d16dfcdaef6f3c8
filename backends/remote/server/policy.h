// What a client may do, whatever it sends.

#ifndef DAVIT_BACKENDS_REMOTE_SERVER_POLICY_H_
#define DAVIT_BACKENDS_REMOTE_SERVER_POLICY_H_

#include "backends/remote/protocol/convert.h"
#include "backends/remote/server/options.h"
#include "davit/abi.h"

namespace davit::remote {

// Leaves the capabilities and the memory that a client may use.
void RestrictDevice(wire::DeviceInfo& device, const ServeOptions& options);

// Throws for a pipeline that could reach outside its buffers without --allow-native, or that would
// have the server compile source text, which can include its files.
void CheckAllowed(const DavitPipelineDesc& desc, const ServeOptions& options);

// Throws for an output cache that could outgrow --max-memory.
void CheckOutputCacheBytes(uint64_t bytes, const ServeOptions& options);

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_SERVER_POLICY_H_
