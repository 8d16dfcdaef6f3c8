#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Values { float values[]; };
void main() { values[gl_GlobalInvocationID.x] += 1; }
