#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Cells { float cells[]; };
layout(binding = 1) writeonly buffer Next { float next[]; };
layout(binding = 2) writeonly buffer Changed { uint changed; };
void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i >= cells.length()) return;
  const float least = min(cells[i], cells[max(i, 1) - 1]);
  next[i] = least;
  if (least != cells[i]) changed = 1;
}
