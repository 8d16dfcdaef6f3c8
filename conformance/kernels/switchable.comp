#version 450
// What it does to its buffers depends on a constant. Two variables share binding 0.
layout(local_size_x_id = 1) in;
layout(constant_id = 0) const bool kAccumulate = false;
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Again { uint again[]; };
layout(binding = 1) buffer Sums { uint header[2]; float sums[]; };
layout(binding = 2) buffer Idle { uint idle[]; };
layout(push_constant) uniform Parameters { float gain; ivec2 shift; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  float term = gain * float(words[i] + again[i]) + float(shift.y);
  if (kAccumulate) term += sums[i] + float(idle[0]);
  sums[i] = term;
}
