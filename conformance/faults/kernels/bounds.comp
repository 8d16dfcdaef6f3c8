#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(push_constant) uniform Parameters { uint count; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

// CASE grid_rounded_up grid=3
void main() {
  if (MENDED && id >= values.length()) return;
  // EXPECT out_of_bounds write buffer results[id] by 128..191
  results[id] = 2 * id;
}

// CASE difference_at_the_end
void main() {
  const uint next = MENDED ? min(id + 1, 127) : id + 1;
  // EXPECT out_of_bounds read buffer values[128] by 127
  results[id] = values[next] - values[id];
}

// CASE difference_at_the_start
void main() {
  const int before = MENDED ? max(int(id) - 1, 0) : int(id) - 1;
  // EXPECT out_of_bounds read buffer values[-1] by 0
  results[id] = values[id] - values[before];
}

// CASE bin_past_the_last
void main() {
  const uint bin = values[id] * 128 / (MENDED ? 128 : 127);
  // EXPECT out_of_bounds atomic buffer results[128] by 127
  atomicAdd(results[bin], 1);
}

// CASE vectors_counted_as_scalars
layout(binding = 2) buffer Flags { uvec4 flags[]; };
void main() {
  // EXPECT out_of_bounds write buffer flags[id] by 32..99
  if (id < (MENDED ? count / 4 : count)) flags[id] = uvec4(id);
}

// CASE tile_without_a_halo
shared uint tile[MENDED ? 65 : 64];
void main() {
  tile[thread] = values[id];
  if (MENDED && thread == 0) tile[tile.length() - 1] = 0;
  barrier();
  // EXPECT out_of_bounds read workgroup tile[64] by 63 127
  results[id] = tile[thread] + tile[thread + 1];
}

// CASE tile_indexed_by_global_id
shared uint tile[64];
shared uint neighbour[64];
void main() {
  neighbour[thread] = 1;
  // EXPECT out_of_bounds write workgroup tile[id] by 64..127
  tile[MENDED ? thread : id] = values[id];
  barrier();
  results[id] = neighbour[63 - thread] + (gl_WorkGroupID.x == 0 ? tile[63 - thread] : 0);
}

// CASE private_loop_one_too_long grid=1
void main() {
  uint window[4];
  for (uint i = 0; i < (MENDED ? 4 : 5); ++i) {
    // EXPECT out_of_bounds write private window[4]
    window[i] = values[thread + i];
  }
  results[id] = window[0] + window[1] + window[2] + window[3];
}

// CASE private_counts_of_digits
void main() {
  uint counts[8] = uint[](0, 0, 0, 0, 0, 0, 0, 0);
  const uint digit = values[id] % (MENDED ? 8 : 9);
  // EXPECT out_of_bounds write private counts[8]
  counts[digit] = 1;
  results[id] = counts[id % 8];
}

// CASE in_a_called_function
uint Fetch(uint row, uint column) {
  // EXPECT out_of_bounds read buffer values[id+16] by 112..127
  return values[row * 16 + column];
}
void main() {
  const uint below = MENDED ? min(id / 16 + 1, 7) : id / 16 + 1;
  results[id] = Fetch(below, id % 16);
}

// CASE value_that_is_never_used
void main() {
  // EXPECT out_of_bounds read buffer values[id+64] by 64..127
  const uint ahead = values[MENDED ? id : id + 64];
  results[id] = id < 64 ? ahead : 0;
}
