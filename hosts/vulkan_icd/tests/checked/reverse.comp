#version 450
// Reverses each tile of 64 words. Without MENDED, it has a race.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) writeonly buffer Y { uint y[]; };
shared uint tile[64];
void main() {
  tile[gl_LocalInvocationID.x] = x[gl_GlobalInvocationID.x];
#ifdef MENDED
  barrier();
#endif
  y[gl_GlobalInvocationID.x] = tile[63 - gl_LocalInvocationID.x];
}
