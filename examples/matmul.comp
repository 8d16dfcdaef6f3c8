// C = A x B for row-major A (m x k), B (k x n) and C (m x n) of any size. Right on any grid, and
// fastest with one workgroup for each 128 x 128 tile of C.
//
//   davit run matmul.comp --in a=a.npy --in b=b.npy --out c=c.npy --count 60000
//       --param m=200 --param n=300 --param k=100
//
// A workgroup walks along k in slices of 8. While it multiplies one pair of slices from workgroup
// memory, it fetches the next into registers. Each thread keeps 8 x 8 sums.

#version 450
#extension GL_EXT_control_flow_attributes : require

const uint kTile = 128;
const uint kDepth = 8;

layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Shape {
  uint m;
  uint n;
  uint k;
};

// Element i holds the tile's rows (of A) or columns (of B) i, i + 32, i + 64 and i + 96, so that
// buffer accesses coalesce. The 33rd element moves each depth of A to other banks.
shared vec4 a_slices[2][kDepth][33];
shared vec4 b_slices[2][kDepth][32];

vec4 FetchA(uint row, uint depth) {
  vec4 result = vec4(0);
  [[unroll]] for (uint i = 0; i < 4; ++i) {
    if (row + 32 * i < m && depth < k) result[i] = a[(row + 32 * i) * k + depth];
  }
  return result;
}

vec4 FetchB(uint depth, uint column) {
  vec4 result = vec4(0);
  [[unroll]] for (uint i = 0; i < 4; ++i) {
    if (depth < k && column + 32 * i < n) result[i] = b[depth * n + column + 32 * i];
  }
  return result;
}

void MultiplyTile(uint first_row, uint first_column) {
  const uint thread = gl_LocalInvocationID.x;
  const uint a_row = thread / kDepth;
  const uint a_depth = thread % kDepth;
  const uint b_depth = thread / 32;
  const uint b_column = thread % 32;
  const uint y = thread / 16;
  const uint x = thread % 16;

  float sums[8][8];
  [[unroll]] for (uint i = 0; i < 8; ++i) {
    [[unroll]] for (uint j = 0; j < 8; ++j) sums[i][j] = 0;
  }

  vec4 next_a = FetchA(first_row + a_row, a_depth);
  vec4 next_b = FetchB(b_depth, first_column + b_column);
  for (uint start = 0; start < k; start += kDepth) {
    const uint stage = start / kDepth % 2;
    a_slices[stage][a_depth][a_row] = next_a;
    b_slices[stage][b_depth][b_column] = next_b;
    barrier();
    next_a = FetchA(first_row + a_row, start + kDepth + a_depth);
    next_b = FetchB(start + kDepth + b_depth, first_column + b_column);

    [[unroll]] for (uint depth = 0; depth < kDepth; ++depth) {
      const vec4 left[2] = {a_slices[stage][depth][y], a_slices[stage][depth][y + 16]};
      const vec4 right[2] = {b_slices[stage][depth][x], b_slices[stage][depth][x + 16]};
      [[unroll]] for (uint i = 0; i < 8; ++i) {
        [[unroll]] for (uint j = 0; j < 8; ++j) {
          sums[i][j] = fma(left[i % 2][i / 2], right[j % 2][j / 2], sums[i][j]);
        }
      }
    }
  }

  [[unroll]] for (uint i = 0; i < 8; ++i) {
    const uint row = first_row + y + 16 * i;
    [[unroll]] for (uint j = 0; j < 8; ++j) {
      const uint column = first_column + x + 16 * j;
      if (row < m && column < n) c[row * n + column] = sums[i][j];
    }
  }
}

void main() {
  const uint across = (n + kTile - 1) / kTile;
  const uint tiles = across * ((m + kTile - 1) / kTile);
  const uint groups = gl_NumWorkGroups.x * gl_NumWorkGroups.y;
  const uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  for (uint tile = group; tile < tiles; tile += groups) {
    MultiplyTile(tile / across * kTile, tile % across * kTile);
    barrier();  // The next tile writes the slices that this one may still be reading.
  }
}
