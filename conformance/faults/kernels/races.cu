// CASE reversal_without_a_barrier
__global__ void reversal_without_a_barrier(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  // EXPECT race write workgroup tile[thread]
  tile[thread] = values[id];
  if (MENDED) __syncthreads();
  // EXPECT race read workgroup tile[63-thread]
  results[id] = tile[63 - thread];
}

// CASE tile_refilled_too_soon
__global__ void tile_refilled_too_soon(const unsigned* values, unsigned* results, unsigned count) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  unsigned sum = 0;
  for (unsigned start = 0; start < count; start += 64) {
    // EXPECT race write workgroup tile[thread]
    tile[thread] = values[start + thread];
    __syncthreads();
    // EXPECT race read workgroup tile[63-thread]
    sum += tile[63 - thread];
    if (MENDED) __syncthreads();
  }
  results[id] = sum;
}

// CASE lanes_assumed_in_step grid=1
__global__ void lanes_assumed_in_step(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  volatile __shared__ unsigned partial[64];
  partial[thread] = values[thread];
  __syncthreads();
  for (unsigned reach = 32; reach > 0; reach /= 2) {
    // EXPECT race read workgroup partial[*] by 0..15
    const unsigned other = thread < reach ? partial[thread + reach] : 0;
    // EXPECT race write workgroup partial[thread] by 1..31
    if (thread < reach) partial[thread] = partial[thread] + other;
    if (MENDED) __syncwarp();
  }
  if (thread == 0) results[0] = partial[0];
}

// CASE warp_barrier_between_warps grid=1
__global__ void warp_barrier_between_warps(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  __shared__ unsigned totals[2];
  unsigned total = values[thread];
  for (int reach = 16; reach > 0; reach /= 2) total += __shfl_down_sync(~0U, total, reach);
  // EXPECT race write workgroup totals[1] by 32
  if (thread % 32 == 0) totals[thread / 32] = total;
  MENDED ? __syncthreads() : __syncwarp();
  // EXPECT race read workgroup totals[1] by 0
  if (thread == 0) results[0] = totals[0] + totals[1];
}

// CASE fence_for_a_barrier grid=1
__global__ void fence_for_a_barrier(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  __shared__ unsigned scale;
  // EXPECT race write workgroup scale by 0
  if (thread == 0) scale = values[3];
  MENDED ? __syncthreads() : __threadfence_block();
  // EXPECT race read workgroup scale by 1..63
  results[thread] = scale * values[thread];
}

// CASE counter_cleared_without_a_barrier grid=1
__global__ void counter_cleared_without_a_barrier(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  __shared__ unsigned odd;
  // EXPECT race write workgroup odd by 0
  if (thread == 0) odd = 0;
  if (MENDED) __syncthreads();
  // EXPECT race atomic workgroup odd by 1..63
  if (values[thread] % 2 == 1) atomicAdd(&odd, 1);
  __syncthreads();
  results[thread] = odd;
}

// CASE two_lanes_write_one_word grid=1
__global__ void two_lanes_write_one_word(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  // EXPECT race write buffer results[0] by 0
  // EXPECT race write buffer results[0] by 1
  if (thread < 2) results[MENDED ? thread : thread / 2] = values[thread] + 1;
}

// CASE shifted_in_place grid=1
__global__ void shifted_in_place(unsigned* values) {
  const unsigned thread = threadIdx.x;
  // EXPECT race read buffer values[thread+1] by 0..62
  const unsigned next = values[thread + 1];
  if (MENDED) __syncthreads();
  // EXPECT race write buffer values[thread] by 1..63
  values[thread] = next;
}

// CASE barrier_between_blocks
__global__ void barrier_between_blocks(const unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT race write buffer flags[id]
  flags[id] = values[id] + 1;
  __threadfence();
  __syncthreads();
  // EXPECT race read buffer flags[127-id]
  results[id] = flags[MENDED ? id ^ 63 : 127 - id];
}

// CASE total_cleared_by_the_kernel
__global__ void total_cleared_by_the_kernel(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT race write buffer results[0] by 0
  if (!MENDED && id == 0) results[0] = 0;
  __syncthreads();
  // EXPECT race atomic buffer results[0] by 64..127
  atomicAdd(results, values[id]);
}

// CASE atomic_too_narrow
__global__ void atomic_too_narrow(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT race atomic buffer results[0] by 0..63
  // EXPECT race atomic buffer results[0] by 64..127
  MENDED ? atomicAdd(results, values[id]) : atomicAdd_block(results, values[id]);
}

__device__ unsigned winner;

// CASE variable_written_by_each_block
__global__ void variable_written_by_each_block(const unsigned* values) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT race write buffer winner by 0
  // EXPECT race write buffer winner by 64
  if ((MENDED ? id : thread) == 0) winner = values[id] + 1;
}

// CASE message_without_a_release
__global__ void message_without_a_release(unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    if (MENDED) __threadfence();
    atomicExch(flags, 1);
  } else if (id == 64) {
    while (atomicOr(flags, 0) == 0) continue;
    __threadfence();
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE message_without_an_acquire
__global__ void message_without_an_acquire(unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags) : "memory");
  } else if (id == 64) {
    while (atomicOr(flags, 0) == 0) continue;
    if (MENDED) __threadfence();
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE fence_too_narrow
__global__ void fence_too_narrow(unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    MENDED ? __threadfence() : __threadfence_block();
    atomicExch(flags, 1);
  } else if (id == 64) {
    while (atomicOr(flags, 0) == 0) continue;
    __threadfence();
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE unlocked_without_a_fence
__global__ void unlocked_without_a_fence(unsigned* results, unsigned* flags, unsigned count) {
  const unsigned thread = threadIdx.x;
  if (thread != 0) return;
  while (atomicCAS(flags, 0, 1) != 0) continue;
  __threadfence();
  // EXPECT race write buffer results[0] by 0
  if (blockIdx.x == 0) results[0] = 1;
  // EXPECT race read buffer results[0] by 64
  if (blockIdx.x == 1) results[1] = results[0] < count;
  if (MENDED) __threadfence();
  atomicExch(flags, 0);
}
