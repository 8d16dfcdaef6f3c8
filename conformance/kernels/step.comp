#version 450
// Updates in place. Two steps give another result in the other order.
layout(local_size_x = 64) in;
layout(binding = 0) buffer State { uint state[]; };
layout(push_constant) uniform Parameters { uint term; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < state.length()) state[i] = state[i] * 3u + term;
}
