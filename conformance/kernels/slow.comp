#version 450
// Takes as long as `rounds` makes it.
layout(binding = 0) buffer State { uint state; };
layout(push_constant) uniform Parameters { uint rounds; };
void main() {
  uint value = state;
  for (uint i = 0; i < rounds; ++i) value = (value ^ (value >> 7)) * 1664525u + i;
  state = value;
}
