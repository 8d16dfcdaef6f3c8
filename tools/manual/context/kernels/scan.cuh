template <typename T, int kThreads>
__global__ void scan(T* values) {
  T* const tile = values + (blockIdx.x * kThreads + threadIdx.x) * TILE;
  for (int i = 1; i < TILE; ++i) tile[i] += tile[i - 1];
}
