// One step of a linear congruential generator on each word. Steps do not commute, so the result of
// a chain of them shows that each ran once, in order, with its own increment.

#version 450

layout(local_size_x = 256) in;

layout(binding = 0) buffer State { uint state[]; };
layout(push_constant) uniform Parameters { uint increment; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < uint(state.length())) state[i] = state[i] * 1664525u + increment;
}
