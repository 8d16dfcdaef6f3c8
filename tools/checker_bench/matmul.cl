// The twin of examples/matmul.comp.

enum { kTile = 128, kDepth = 8 };

static float At(global const float* matrix, uint row, uint column, uint rows, uint columns) {
  return row < rows && column < columns ? matrix[row * columns + column] : 0;
}

static float4 FetchA(global const float* a, uint row, uint depth, uint m, uint k) {
  return (float4)(At(a, row, depth, m, k), At(a, row + 32, depth, m, k),
                  At(a, row + 64, depth, m, k), At(a, row + 96, depth, m, k));
}

static float4 FetchB(global const float* b, uint depth, uint column, uint k, uint n) {
  return (float4)(At(b, depth, column, k, n), At(b, depth, column + 32, k, n),
                  At(b, depth, column + 64, k, n), At(b, depth, column + 96, k, n));
}

kernel void matmul(global const float* restrict a, global const float* restrict b,
                   global float* restrict c, uint m, uint n, uint k) {
  local float4 a_slices[2][kDepth][33];
  local float4 b_slices[2][kDepth][32];
  const uint thread = get_local_id(0);
  const uint a_row = thread / kDepth;
  const uint a_depth = thread % kDepth;
  const uint b_depth = thread / 32;
  const uint b_column = thread % 32;
  const uint y = thread / 16;
  const uint x = thread % 16;

  const uint across = (n + kTile - 1) / kTile;
  const uint tiles = across * ((m + kTile - 1) / kTile);
  for (uint tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
    const uint first_row = tile / across * kTile;
    const uint first_column = tile % across * kTile;
    float sums[8][8] = {0};
    float4 next_a = FetchA(a, first_row + a_row, a_depth, m, k);
    float4 next_b = FetchB(b, b_depth, first_column + b_column, k, n);
    for (uint start = 0; start < k; start += kDepth) {
      const uint stage = start / kDepth % 2;
      a_slices[stage][a_depth][a_row] = next_a;
      b_slices[stage][b_depth][b_column] = next_b;
      barrier(CLK_LOCAL_MEM_FENCE);
      next_a = FetchA(a, first_row + a_row, start + kDepth + a_depth, m, k);
      next_b = FetchB(b, start + kDepth + b_depth, first_column + b_column, k, n);

#pragma unroll
      for (uint depth = 0; depth < kDepth; ++depth) {
        const float4 left[2] = {a_slices[stage][depth][y], a_slices[stage][depth][y + 16]};
        const float4 right[2] = {b_slices[stage][depth][x], b_slices[stage][depth][x + 16]};
#pragma unroll
        for (uint i = 0; i < 8; ++i) {
#pragma unroll
          for (uint j = 0; j < 8; ++j) {
            sums[i][j] = fma(left[i % 2][i / 2], right[j % 2][j / 2], sums[i][j]);
          }
        }
      }
    }

#pragma unroll
    for (uint i = 0; i < 8; ++i) {
      const uint row = first_row + y + 16 * i;
#pragma unroll
      for (uint j = 0; j < 8; ++j) {
        const uint column = first_column + x + 16 * j;
        if (row < m && column < n) c[row * n + column] = sums[i][j];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
