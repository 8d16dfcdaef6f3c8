__global__ void scale(float* values) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= 1000) return;
  staged[threadIdx.x] = values[i];
  constexpr int kUnroll = UNROLL;
#pragma unroll kUnroll
  for (int step = 0; step < 4; ++step) staged[threadIdx.x] *= 2;
  values[i] = staged[threadIdx.x];
}
