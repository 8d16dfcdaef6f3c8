#version 450
// One round of two sequences of the type T. Each value depends on others far from it.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#ifndef T
#define T uint
#endif
layout(local_size_x = 64) in;
layout(binding = 0) buffer A { T a[]; };
layout(binding = 1) buffer B { T b[]; };
layout(binding = 2) buffer NextA { T next_a[]; };
layout(binding = 3) buffer NextB { T next_b[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint a_count = a.length();
  uint b_count = b.length();
  if (i < a_count) next_a[i] = T(uint(a[a_count - 1u - i]) * 3u + i);
  if (i < b_count) next_b[i] = T(uint(b[(i + 1u) % b_count]) + uint(a[i % a_count]));
}
