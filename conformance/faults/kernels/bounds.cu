// CASE grid_rounded_up grid=3
__global__ void grid_rounded_up(unsigned* results, unsigned count) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  if (MENDED && id >= count) return;
  // EXPECT out_of_bounds write buffer results[id] by 128..191
  results[id] = 2 * id;
}

// CASE difference_at_the_end
__global__ void difference_at_the_end(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned next = MENDED ? min(id + 1, 127) : id + 1;
  // EXPECT out_of_bounds read buffer values[128] by 127
  results[id] = values[next] - values[id];
}

// CASE difference_at_the_start
__global__ void difference_at_the_start(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const int before = MENDED ? max(int(id) - 1, 0) : int(id) - 1;
  // EXPECT out_of_bounds read buffer values[-1] by 0
  results[id] = values[id] - values[before];
}

// CASE bin_past_the_last
__global__ void bin_past_the_last(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned bin = values[id] * 128 / (MENDED ? 128 : 127);
  // EXPECT out_of_bounds atomic buffer results[128] by 127
  atomicAdd(&results[bin], 1);
}

// CASE far_past_the_end
__global__ void far_past_the_end(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned pitch = MENDED ? 64 : 64 * 1024;
  // EXPECT out_of_bounds write buffer results[thread+65536] by 64..127
  results[blockIdx.x * pitch + thread] = values[thread];
}

// CASE tile_without_a_halo
__global__ void tile_without_a_halo(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[MENDED ? 65 : 64];
  tile[thread] = values[id];
  if (MENDED && thread == 0) tile[sizeof(tile) / 4 - 1] = 0;
  __syncthreads();
  // EXPECT out_of_bounds read workgroup tile[64] by 63 127
  results[id] = tile[thread] + tile[thread + 1];
}

// CASE tile_indexed_by_global_id
__global__ void tile_indexed_by_global_id(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  __shared__ unsigned tile[64];
  __shared__ unsigned neighbour[64];
  neighbour[thread] = 1;
  // EXPECT out_of_bounds write workgroup tile[id] by 64..127
  tile[MENDED ? thread : id] = values[id];
  __syncthreads();
  results[id] = neighbour[63 - thread] + (blockIdx.x == 0 ? tile[63 - thread] : 0);
}

// CASE dynamic_memory_sized_in_elements shared=64
__global__ void dynamic_memory_sized_in_elements(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  extern __shared__ unsigned staged[];
  // EXPECT out_of_bounds write workgroup staged[thread] by 16..63 80..127
  if (!MENDED || thread < 16) staged[thread] = values[id];
  __syncthreads();
  results[id] = staged[thread % 16];
}

// CASE private_loop_one_too_long grid=1
__global__ void private_loop_one_too_long(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  unsigned window[4];
  for (unsigned i = 0; i < (MENDED ? 4 : 5); ++i) {
    // EXPECT out_of_bounds write private window[4]
    window[i] = values[thread + i];
  }
  results[thread] = window[0] + window[1] + window[2] + window[3];
}

// CASE private_array_beside_another
__global__ void private_array_beside_another(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned counts[8] = {};
  unsigned weights[8] = {};
  weights[id % 8] = 2;
  const unsigned digit = values[id] % (MENDED ? 8 : 9);
  // EXPECT out_of_bounds write private counts[8]
  counts[digit] = 1;
  results[id] = counts[id % 8] + weights[values[id] % 4];
}

__constant__ unsigned kWeights[3] = {1, 2, 1};

// CASE constant_table_too_short
__global__ void constant_table_too_short(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT out_of_bounds read constant kWeights[3]
  results[id] = kWeights[values[id] % (MENDED ? 3 : 4)];
}

__device__ unsigned Fetch(const unsigned* matrix, unsigned row, unsigned column);

// CASE in_a_called_function
__global__ void in_a_called_function(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned below = MENDED ? min(id / 16 + 1, 7) : id / 16 + 1;
  results[id] = Fetch(values, below, id % 16);
}

__device__ unsigned Fetch(const unsigned* matrix, unsigned row, unsigned column) {
  // EXPECT out_of_bounds read buffer values[id+16] by 112..127
  return matrix[row * 16 + column];
}

// CASE stencil_past_the_corner grid=2,2 block=8,4
__global__ void stencil_past_the_corner(const unsigned* values, unsigned* results) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned cell = (blockIdx.y * blockDim.y + threadIdx.y) * 16 + x;
  // EXPECT out_of_bounds read buffer values[128] by 127
  results[cell] = __ldg(&values[MENDED && x == 15 ? cell : cell + 1]);
}
