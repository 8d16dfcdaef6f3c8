// CASE ragged_tile_summed_whole
__global__ void ragged_tile_summed_whole(const unsigned* values, unsigned* results,
                                         unsigned count) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  if (MENDED || id < count) tile[thread] = id < count ? values[id] : 0;
  __syncthreads();
  if (thread != 0) return;
  unsigned sum = 0;
  // EXPECT uninitialized read workgroup tile[36..63] by 64
  for (unsigned i = 0; i < 64; ++i) sum += tile[i];
  // EXPECT uninitialized use by 64
  results[blockIdx.x] = sum;
}

// CASE bins_never_cleared grid=1
__global__ void bins_never_cleared(const unsigned* values) {
  const unsigned thread = threadIdx.x;
  __shared__ unsigned bins[64];
  if (MENDED || thread < 63) bins[thread] = 0;
  __syncthreads();
  // EXPECT uninitialized read workgroup bins[63] by 63
  // EXPECT uninitialized use by 63
  atomicAdd(&bins[values[thread]], 1);
}

// CASE flag_set_only_when_found
__global__ void flag_set_only_when_found(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ bool found;
  if (MENDED && thread == 0) found = false;
  __syncthreads();
  if (values[id] == 7) found = true;
  __syncthreads();
  // EXPECT uninitialized read workgroup found by 64..127
  const bool skips = found;
  // EXPECT uninitialized use by 64..127
  if (skips) return;
  results[id] = 1;
}

// CASE sum_never_cleared
__global__ void sum_never_cleared(const unsigned* values, unsigned* results, unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum;
  if (MENDED) sum = 0;
  // EXPECT uninitialized read private sum
  for (unsigned i = 0; i < count; i += 25) sum += values[i];
  // EXPECT uninitialized use
  results[id] = sum;
}

// CASE index_set_on_one_path
__global__ void index_set_on_one_path(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned best;
  if (MENDED || values[id] != 70) best = 127 - id;
  // EXPECT uninitialized read private best by 70
  const unsigned place = best % 128;
  // EXPECT uninitialized use by 70
  results[id] = values[place];
}

// CASE private_array_partly_filled
__global__ void private_array_partly_filled(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned powers[4];
  for (unsigned i = 0; i < (MENDED ? 4 : 3); ++i) powers[i] = values[id] << i;
  // EXPECT uninitialized read private powers[3]
  const unsigned chosen = powers[id % 4];
  // EXPECT uninitialized use
  results[id] = chosen + 1;
}

// CASE passed_through_a_shuffle grid=1
__global__ void passed_through_a_shuffle(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  __shared__ unsigned totals[32];
  if (thread < (MENDED ? 32 : 31)) totals[thread] = values[thread];
  __syncthreads();
  if (thread >= 32) return;
  // EXPECT uninitialized read workgroup totals[31] by 31
  unsigned total = totals[thread];
  for (int reach = 16; reach > 0; reach /= 2) total += __shfl_down_sync(~0U, total, reach);
  // EXPECT uninitialized use by 0
  if (thread == 0) results[0] = total;
}

// CASE accumulated_into_a_new_buffer
__global__ void accumulated_into_a_new_buffer(const unsigned* values, unsigned* fresh) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT uninitialized read buffer fresh[id]
  const unsigned before = MENDED ? 0 : fresh[id];
  // EXPECT uninitialized use
  fresh[id] = before + values[id];
}

// CASE counter_in_a_new_buffer grid=1
__global__ void counter_in_a_new_buffer(unsigned* fresh, unsigned count) {
  const unsigned thread = threadIdx.x;
  if (thread != 0) return;
  if (MENDED) fresh[2] = 0;
  // EXPECT uninitialized read buffer fresh[2] by 0
  // EXPECT uninitialized use by 0
  atomicAdd(&fresh[2], count);
}
