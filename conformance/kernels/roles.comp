#version 450
// Has a use for each of the six roles. One workgroup of four.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Result { uint result[]; };
layout(binding = 2) buffer Both { uint both[]; };
layout(binding = 3) uniform Settings { uint factor; };
layout(set = 1, binding = 0) buffer Total { uint total[]; };
shared uint tile[4];
void main() {
  uint i = gl_LocalInvocationID.x;
  tile[i] = source[i] * factor;
  barrier();
  total[i] += tile[3u - i];
  both[i] += 1u;
  result[i] = total[i];
}
