#version 450
// Run with `before` and `after` on the same memory: a write through one shows through the other.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Before { uvec4 before[]; };
layout(binding = 1) buffer After { uvec4 after[]; };
layout(binding = 2) buffer Seen { uvec4 seen[]; };
void main() {
  uint i = gl_LocalInvocationID.x;
  uvec4 first = before[i];
  after[i] = first + 100u;
  uvec4 second = before[i];
  after[i].y = 5u;
  seen[i] = uvec4(second.x - first.x, second.w - first.w, before[i].y, before[i].z - first.z);
}
