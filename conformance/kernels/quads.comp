#version 450
// Loads and stores that a backend would like to make 16 bytes wide.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Source { uvec4 source[]; };
layout(binding = 1) buffer Result { uvec4 result[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < result.length()) result[i] = source[i].wzyx + uvec4(1, 2, 3, 4);
}
