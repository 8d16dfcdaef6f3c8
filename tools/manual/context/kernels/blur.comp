#version 450
layout(local_size_x = 16, local_size_y = 16, local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint ROWS = 1;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };
layout(push_constant) uniform Shape { uint width; uint height; };
void main() {
  const uvec2 first = gl_GlobalInvocationID.xy * uvec2(1, ROWS);
  for (uint y = first.y; y < min(first.y + ROWS, height) && first.x < width; ++y) {
    const uint i = y * width + first.x;
    target[i] = (source[i] + source[max(i, 1) - 1]) / 2;
  }
}
