#version 450
// Discards what its atomic returns, and still depends on the order of the invocations.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Last { uint last; };
void main() { atomicExchange(last, gl_GlobalInvocationID.x); }
