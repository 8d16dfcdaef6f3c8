#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Items { float items[]; };
layout(binding = 1) writeonly buffer Grid { uvec3 grid; };
void main() { grid = uvec3(items.length(), 1, 1); }
