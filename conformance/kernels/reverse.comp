#version 450
// Reverses a buffer through workgroup memory, beside a second variable that must not overlap it.
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint kWords = 1;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Result { uint result[]; };
shared uint keys[32];
shared uint tile[kWords];
void main() {
  uint t = gl_LocalInvocationID.x;
  uint count = source.length();
  keys[t] = t;
  for (uint i = t; i < count; i += 32u) tile[i] = source[i];
  barrier();
  for (uint i = t; i < count; i += 32u) result[i] = tile[count - 1u - i] + keys[31u - t] + t - 31u;
}
