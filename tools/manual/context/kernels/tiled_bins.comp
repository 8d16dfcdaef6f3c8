#version 450
layout(local_size_x = 16) in;
layout(constant_id = 0) const uint TILE = 32;
layout(binding = 0) buffer Bins { uint bins[]; };
shared uint tile[TILE];
void main() {
  tile[gl_LocalInvocationID.x] = gl_GlobalInvocationID.x;
  barrier();
  atomicAdd(bins[tile[15 - gl_LocalInvocationID.x]], 1);
}
