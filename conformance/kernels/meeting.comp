#version 450
// Each workgroup posts its state, waits for all the others, and takes what the next one posted. One
// that has looked `patience` times gives up, so a backend that is wrong does not hang.
layout(local_size_x = 64) in;
layout(binding = 0) buffer State { uint state[]; };
layout(binding = 1) coherent buffer Board { uint arrivals; uint gave_up; uint posted[]; };
layout(push_constant) uniform Parameters { uint patience; };
void main() {
  uint group = gl_WorkGroupID.x;
  uint groups = gl_NumWorkGroups.x;
  if (gl_LocalInvocationID.x == 0u) {
    posted[group] = state[group];
    memoryBarrierBuffer();
    uint everyone = (atomicAdd(arrivals, 1u) / groups + 1u) * groups;
    for (uint looks = 0u; atomicAdd(arrivals, 0u) < everyone; ++looks) {
      if (looks == patience) atomicOr(gave_up, 1u);
      if (atomicOr(gave_up, 0u) != 0u) break;
    }
    memoryBarrierBuffer();
  }
  barrier();
  if (gl_LocalInvocationID.x == 63u) state[group] = posted[(group + 1u) % groups] * 3u + group;
}
