#version 450

layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) writeonly buffer Y { int y[]; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < uint(y.length())) y[i] = x[i] * x[i];
}
