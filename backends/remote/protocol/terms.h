// The names, numbers and limits that client and server share.

#ifndef DAVIT_BACKENDS_REMOTE_PROTOCOL_TERMS_H_
#define DAVIT_BACKENDS_REMOTE_PROTOCOL_TERMS_H_

#include <cstdint>

#include "davit/abi_device.h"

namespace davit::remote {

inline constexpr uint32_t kOldestVersion = 1;
inline constexpr uint32_t kNewestVersion = 1;

inline constexpr char kGreetMethod[] = "/davit.remote.wire.Remote/Greet";
inline constexpr char kPingMethod[] = "/davit.remote.wire.Remote/Ping";
inline constexpr char kPostMethod[] = "/davit.remote.wire.Remote/Post";
inline constexpr char kConverseMethod[] = "/davit.remote.wire.Remote/Converse";

inline constexpr char kTokenKey[] = "authorization";
inline constexpr char kTokenPrefix[] = "Bearer ";

inline constexpr uint16_t kDefaultPort = 7341;
inline constexpr int kDefaultTimeoutSeconds = 10;

// Of one gRPC message. No server's limit is below the first, and no frame that it sends is past the
// second.
inline constexpr uint64_t kLeastMessageBytes = 4 << 10;
inline constexpr uint64_t kDefaultMessageBytes = 4 << 20;
// The data in a frame that Davit sends, where the limit on messages allows as much. On loopback,
// both half and twice this are slower.
inline constexpr uint64_t kChunkBytes = 512 << 10;
// A sender runs at most two of these ahead of its receiver. HTTP/2's own window is no such bound:
// gRPC widens it as far as the link seems to need, which on a busy machine passes 100 MiB.
inline constexpr uint64_t kCreditBytes = 4 << 20;
// Of an encoded Request or Reply, which is held whole. A server's limit on memory may lower it.
inline constexpr uint64_t kMaxHeadBytes = 256 << 20;

// These never cross a network.
inline constexpr const char* kLocalCapabilities[] = {
    DAVIT_CAP_HOST_MEMORY, DAVIT_CAP_MANAGED_MEMORY, DAVIT_CAP_INTEROP, DAVIT_CAP_DISK_CACHE};
// These let a kernel reach outside its buffers, so they need --allow-native.
inline constexpr const char* kNativeCapabilities[] = {
    DAVIT_CAP_PTX, DAVIT_CAP_CUBIN, DAVIT_CAP_BUILTIN_KERNELS, DAVIT_CAP_DEVICE_ADDRESSES,
    DAVIT_CAP_UNCHECKED};

}  // namespace davit::remote

#endif  // DAVIT_BACKENDS_REMOTE_PROTOCOL_TERMS_H_
