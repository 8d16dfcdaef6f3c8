// What the simulated devices allow, whatever architecture they report: the limits of sm_90.

#ifndef DAVIT_BACKENDS_CUDA_SIMULATOR_DEVICE_LIMITS_H_
#define DAVIT_BACKENDS_CUDA_SIMULATOR_DEVICE_LIMITS_H_

#include <array>
#include <cstdint>

namespace davit::cuda::simulator {

inline constexpr std::array<uint32_t, 3> kMaxGrid = {INT32_MAX, 65535, 65535};
inline constexpr std::array<uint32_t, 3> kMaxBlock = {1024, 1024, 64};
inline constexpr int kMaxBlockThreads = 1024;
inline constexpr int kWarpThreads = 32;
inline constexpr int kDefaultSharedBytes = 48 << 10;
inline constexpr int kOptInSharedBytes = 227 << 10;
inline constexpr int kReservedSharedBytes = 1 << 10;  // By the driver, for each block.
inline constexpr int kMultiprocessorSharedBytes = 228 << 10;
inline constexpr int kMultiprocessorThreads = 2048;
inline constexpr int kMultiprocessorBlocks = 32;

}  // namespace davit::cuda::simulator

#endif  // DAVIT_BACKENDS_CUDA_SIMULATOR_DEVICE_LIMITS_H_
