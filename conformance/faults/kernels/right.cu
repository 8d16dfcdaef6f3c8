// Kernels without a fault, which a checker might take for faulty.

// CASE lock
__global__ void lock(const unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  while (atomicCAS(flags, 0, 1) != 0) continue;
  __threadfence();
  results[0] += values[id];
  __threadfence();
  atomicExch(flags, 0);
}

// CASE message_behind_a_volatile_flag
__global__ void message_behind_a_volatile_flag(unsigned* results, unsigned* flags) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  volatile unsigned* flag = flags;
  if (id == 0) {
    results[0] = 42;
    __threadfence();
    *flag = 1;
  } else if (id == 64) {
    while (*flag == 0) continue;
    __threadfence();
    results[1] = results[0];
  }
}

// CASE last_block_adds_up
__global__ void last_block_adds_up(const unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ bool is_last;
  results[id] = values[id];
  __threadfence();
  __syncthreads();
  if (thread == 0) {
    __threadfence();
    is_last = atomicInc(flags, gridDim.x) == gridDim.x - 1;
    __threadfence();
  }
  __syncthreads();
  if (is_last) flags[64 + thread] = results[thread] + results[64 + thread];
}

// CASE last_block_draws_a_ticket_and_no_fence_follows
__global__ void last_block_draws_a_ticket_and_no_fence_follows(const unsigned* values,
                                                               unsigned* results, unsigned* flags) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) results[blockIdx.x] = values[blockIdx.x + 1];
  __threadfence();
  if (threadIdx.x == 0) is_last = atomicInc(flags, gridDim.x) == gridDim.x - 1;
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) flags[1 + threadIdx.x] = results[threadIdx.x];
}

// CASE swap_loop_with_a_plain_first_read
__global__ void swap_loop_with_a_plain_first_read(const unsigned* values, unsigned* results) {
  unsigned old = results[0];
  const unsigned own = values[127 - blockIdx.x * blockDim.x - threadIdx.x];
  while (own > old) {
    const unsigned assumed = old;
    old = atomicCAS(results, assumed, own);
    if (old == assumed) break;
  }
}

// CASE look_back grid=4
__global__ void look_back(const unsigned* values, unsigned* results, unsigned* flags) {
  const unsigned thread = threadIdx.x;
  if (thread != 0) return;
  const unsigned tile = atomicAdd(flags, 1);
  for (unsigned ready = tile == 0; ready == 0;) {
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(ready) : "l"(flags + tile) : "memory");
  }
  results[tile] = (tile == 0 ? 0 : results[tile - 1]) + values[tile];
  asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(flags + tile + 1) : "memory");
}

// CASE byte_neighbours
__global__ void byte_neighbours(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned char staged[64];
  staged[thread] = values[id];
  reinterpret_cast<unsigned char*>(results)[id] = staged[thread];
}

// CASE all_raise_one_flag
__global__ void all_raise_one_flag(const unsigned* values, unsigned* flags) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ bool any_odd;
  if (thread == 0) any_odd = false;
  __syncthreads();
  if (values[id] % 2 == 1) any_odd = true;
  __syncthreads();
  if (any_odd) flags[0] = 1;
}

// CASE ragged_tile_masked_after_reading
__global__ void ragged_tile_masked_after_reading(const unsigned* values, unsigned* results,
                                                 unsigned count) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  if (id < count) tile[thread] = values[id];
  __syncthreads();
  const unsigned other = tile[63 - thread] * 3;
  results[id] = (id ^ 63) < count ? other : 0;
}

struct Hit {
  bool found;
  unsigned place;
};

// CASE struct_copied_half_filled
__global__ void struct_copied_half_filled(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ Hit hits[64];
  Hit own;
  own.found = values[id] % 2 == 1;
  if (own.found) own.place = id;
  hits[thread] = own;
  __syncthreads();
  const Hit other = hits[63 - thread];
  if (other.found) results[id] = other.place;
}

// CASE struct_stored_with_its_padding grid=1
__global__ void struct_stored_with_its_padding(const unsigned* values, unsigned* fresh) {
  const unsigned thread = threadIdx.x;
  Hit own;
  own.found = values[thread] % 2 == 1;
  own.place = thread;
  reinterpret_cast<Hit*>(fresh)[thread] = own;
}

struct Fields {
  unsigned low : 4;
  unsigned high : 28;
};

// CASE bit_fields_set_one_by_one
__global__ void bit_fields_set_one_by_one(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  Fields fields;
  fields.low = values[id];
  fields.high = id;
  results[id] = fields.low + fields.high;
}

// CASE shuffle_from_the_lane_that_knows
__global__ void shuffle_from_the_lane_that_knows(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned first;
  if (thread % 32 == 0) first = values[id];
  results[id] = __shfl_sync(~0U, first, 0);
}

// CASE warps_exchange_on_their_own
__global__ void warps_exchange_on_their_own(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  tile[thread] = values[id];
  __syncwarp();
  results[id] = tile[thread ^ 31];
}

// CASE dynamic_memory_carved_up shared=384
__global__ void dynamic_memory_carved_up(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  extern __shared__ unsigned words[];
  auto* halves = reinterpret_cast<unsigned short*>(words + 64);
  words[thread] = halves[thread] = values[id];
  if (__syncthreads_or(thread == 5)) results[id] = words[63 - thread] + halves[63 - thread];
}

// CASE pointer_that_leaves_and_comes_back
__global__ void pointer_that_leaves_and_comes_back(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned* from_one = values - 1;
  unsigned* end = results + 128;
  end[-1 - int(id)] = from_one[id + 1];
}

// CASE pointer_to_either_of_two_tiles
__global__ void pointer_to_either_of_two_tiles(const unsigned* values, unsigned* results,
                                               unsigned count) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned even[64];
  __shared__ unsigned odd[64];
  even[thread] = values[id];
  for (unsigned round = 0; round < count / 25; ++round) {
    __syncthreads();
    (round % 2 == 0 ? odd : even)[thread] = (round % 2 == 0 ? even : odd)[63 - thread] + 1;
  }
  results[id] = even[thread];
}

// CASE whole_block_returns
__global__ void whole_block_returns(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  if (values[blockIdx.x] == 0) return;
  tile[thread] = values[id];
  __syncthreads();
  results[id] = tile[63 - thread];
}

// CASE guarded_by_short_circuits grid=3
__global__ void guarded_by_short_circuits(const unsigned* values, unsigned* results,
                                          unsigned* flags, unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (id < 128 && values[id] != 0 && count / values[id] > 1) results[id] = 1;
  if (id < 128) flags[id] = values[id] == 0 ? 0 : count % values[id];
}
