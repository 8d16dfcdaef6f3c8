// The twin of tools/davit/bench/kernels/transpose.comp.

enum { kTile = 32, kRowsAtOnce = 8 };

kernel void transpose(global const float* restrict source, global float* restrict result,
                      uint width, uint height) {
  local float tile[kTile][kTile + 1];
  const uint x = get_local_id(0);
  const uint y = get_local_id(1);

  const uint from_x = get_group_id(0) * kTile + x;
  const uint from_y = get_group_id(1) * kTile + y;
#pragma unroll
  for (uint i = 0; i < kTile; i += kRowsAtOnce) {
    if (from_x < width && from_y + i < height) {
      tile[y + i][x] = source[(from_y + i) * width + from_x];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const uint to_x = get_group_id(1) * kTile + x;
  const uint to_y = get_group_id(0) * kTile + y;
#pragma unroll
  for (uint i = 0; i < kTile; i += kRowsAtOnce) {
    if (to_x < height && to_y + i < width) result[(to_y + i) * height + to_x] = tile[x][y + i];
  }
}
