#version 450
// Counts its workgroups, and adds half of that number to the first word of a grid.
layout(local_size_x = 32) in;
layout(binding = 0) buffer Frontier { uint grid[3]; uint visits; };
void main() {
  if (gl_LocalInvocationID.x != 0u) return;
  atomicAdd(visits, 1u);
  if (gl_WorkGroupID.x % 2u == 1u) atomicAdd(grid[0], 1u);
}
