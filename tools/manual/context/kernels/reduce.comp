#version 450
// It has a race, for the checker to find.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Sum { float sum; };
void main() {
  if (gl_GlobalInvocationID.x < x.length()) sum = x[gl_GlobalInvocationID.x] + gl_GlobalInvocationID.x;
}
