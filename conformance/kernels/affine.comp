#version 450
// y = x * scale + bias.
layout(local_size_x = 64) in;
layout(binding = 0) buffer X { uint x[]; };
layout(binding = 1) buffer Y { uint y[]; };
layout(push_constant) uniform Parameters { uint scale; uint bias; };
layout(constant_id = 7) const uint kExtra = 0;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < x.length() && i < y.length()) y[i] = x[i] * scale + bias + kExtra;
}
