// CASE return_before_a_barrier
__global__ void return_before_a_barrier(const unsigned* values, unsigned* results, unsigned count) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  if (!MENDED && id >= count) return;
  tile[thread] = values[id];
  // EXPECT divergent_barrier barrier by 64..99
  // EXPECT divergent_barrier miss by 100..127
  __syncthreads();
  results[id] = tile[0];
}

// CASE barrier_inside_the_reduction_test grid=1
__global__ void barrier_inside_the_reduction_test(unsigned* results) {
  const unsigned thread = threadIdx.x;
  for (unsigned reach = 32; reach > 0; reach /= 2) {
    if (MENDED || thread < reach) {
      results[thread] += reach;
      // EXPECT divergent_barrier barrier by 0..31
      // EXPECT divergent_barrier miss by 1..63
      __syncthreads();
    }
  }
}

// CASE barrier_in_a_ragged_loop grid=1
__global__ void barrier_in_a_ragged_loop(const unsigned* values, unsigned* results,
                                         unsigned count) {
  const unsigned thread = threadIdx.x;
  for (unsigned i = thread; i < (MENDED ? 128 : count); i += 64) {
    results[i] = values[i];
    // EXPECT divergent_barrier barrier by 0..35
    // EXPECT divergent_barrier miss by 36..63
    __syncthreads();
  }
}

// CASE barrier_for_one_warp grid=1
__global__ void barrier_for_one_warp(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  results[thread] = values[thread];
  // EXPECT divergent_barrier barrier by 32..63
  // EXPECT divergent_barrier miss by 0..31
  if (MENDED || thread >= 32) __syncthreads();
}

// CASE mean_of_nothing
__global__ void mean_of_nothing(const unsigned* values, unsigned* results, unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned members = MENDED ? max(values[id], 1) : values[id];
  // EXPECT division_by_zero divide by 0
  results[id] = count / members;
}

// CASE remainder_by_a_difference
__global__ void remainder_by_a_difference(const unsigned* values, unsigned* results,
                                          unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const long long gap = static_cast<long long>(values[id]) - count;
  if (MENDED && gap == 0) return;
  // EXPECT division_by_zero divide by 100
  results[id] = 1000 % gap;
}

// CASE stride_rounded_down_to_zero
__global__ void stride_rounded_down_to_zero(const unsigned* values, unsigned* results,
                                            unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned stride = (MENDED ? count + 127 : count) / 128;
  // EXPECT division_by_zero divide
  results[id] = values[id] / stride;
}

// CASE constant_rounded_down_to_zero
template <unsigned kThreads>
__device__ unsigned ShareOfEachWarp(unsigned total) {
  // EXPECT division_by_zero divide
  return 2 * total / (kThreads / 32) * 3;
}

__global__ void constant_rounded_down_to_zero(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  results[id] = ShareOfEachWarp<128>(values[id]) + ShareOfEachWarp<MENDED ? 64 : 16>(values[id]);
}

// CASE remainder_by_a_constant_zero
__global__ void remainder_by_a_constant_zero(unsigned* values) {
  constexpr unsigned kBanks = MENDED ? 8 : 0;
  // EXPECT division_by_zero divide
  values[blockIdx.x * blockDim.x + threadIdx.x] %= kBanks;
}

// CASE loop_of_several_lines budget=20000
__global__ void loop_of_several_lines(const unsigned* values, unsigned* results) {
  unsigned left = values[MENDED ? 4 : 5];
  // EXPECT step_budget run
  while (left != 0) {
    left -= 2;
    __syncthreads();
  }
  results[blockIdx.x * blockDim.x + threadIdx.x] = left;
}

// CASE countdown_that_skips_zero budget=20000
__global__ void countdown_that_skips_zero(const unsigned* values, unsigned* results,
                                          unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  // EXPECT step_budget run
  for (unsigned i = count + (MENDED ? 0 : 1); i != 0; i -= 2) sum += values[i % 128];
  results[id] = sum;
}

// CASE search_that_stops_narrowing budget=20000
__global__ void search_that_stops_narrowing(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned low = 0;
  const unsigned high = values[id] == 77 ? 1 : 0;
  // EXPECT step_budget run by 77
  while (low < high) low = (low + high) / 2 + (MENDED ? 1 : 0);
  results[id] = low;
}

// CASE lock_never_released budget=20000
__global__ void lock_never_released(unsigned* flags) {
  const unsigned thread = threadIdx.x;
  if (thread != 0) return;
  // EXPECT step_budget run by 0 64
  while (atomicCAS(flags, 0, 1) != 0) continue;
  if (MENDED) atomicExch(flags, 0);
}
