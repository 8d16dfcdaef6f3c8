#version 450
// Copies out the 256 bytes of parameters that every device takes.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Parameters { uint words[64]; };
void main() { result[gl_LocalInvocationID.x] = words[gl_LocalInvocationID.x]; }
