#version 450
// Two outputs from one input.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Whole { uint whole[]; };
layout(binding = 1) buffer Low { uint low[]; };
layout(binding = 2) buffer High { uint high[]; };
void main() {
  uint i = gl_LocalInvocationID.x;
  low[i] = whole[3u - i] & 0xffffu;
  high[i] = whole[3u - i] >> 16;
}
