#version 450
// Reverses each tile of 128 values through workgroup memory, three times, and adds one each time.
// With kRagged, only the start of a tile takes part, and the other invocations return at once.
layout(local_size_x = 128) in;
layout(constant_id = 0) const bool kRagged = false;
layout(binding = 0) buffer Values { uint values[]; };
shared uint tile[128];
void main() {
  uint t = gl_LocalInvocationID.x;
  uint live = kRagged ? gl_WorkGroupID.x * 37u % 129u : 128u;
  if (t >= live) return;
  uint value = values[gl_GlobalInvocationID.x];
  for (uint turn = 0u; turn < 3u; ++turn) {
    if (turn != 0u) barrier();
    tile[t] = value;
    barrier();
    value = tile[live - 1u - t] + 1u;
  }
  values[gl_GlobalInvocationID.x] = value;
}
