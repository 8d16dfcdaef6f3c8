#version 450
// Takes one from each value above zero, says whether there was any, and counts its rounds.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Status { uint rounds; uint changed; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i == 0u) rounds += 1u;
  if (i < values.length() && values[i] != 0u) {
    values[i] -= 1u;
    changed = 2u;
  }
}
