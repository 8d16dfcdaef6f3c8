#version 450
// Its output depends on the order in which the invocations run.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Kept { uint count; uint kept[]; };
void main() { kept[atomicAdd(count, 1u)] = source[gl_GlobalInvocationID.x]; }
