#version 450
// Counts invocations, and records the grid and the workgroup as they saw them.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(binding = 0) buffer Census { uint count; uint id_sums[3]; uint grid[3]; uint last_index; };
void main() {
  atomicAdd(count, 1u);
  for (int axis = 0; axis < 3; ++axis) {
    atomicAdd(id_sums[axis], gl_GlobalInvocationID[axis]);
    atomicMax(grid[axis], gl_NumWorkGroups[axis]);
  }
  atomicMax(last_index, gl_LocalInvocationIndex);
}
