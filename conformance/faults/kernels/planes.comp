#version 450

layout(local_size_x = 8, local_size_y = 4) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };

uvec2 local = gl_LocalInvocationID.xy;
uvec2 place = gl_GlobalInvocationID.xy;

// CASE stencil_past_the_corner grid=2,2 block=8,4
void main() {
  const uint cell = place.y * 16 + place.x;
  const uint east = MENDED && place.x == 15 ? cell : cell + 1;
  // EXPECT out_of_bounds read buffer values[128] by 127
  results[cell] = values[east];
}

// CASE transpose_without_a_barrier grid=2,2 block=8,4
shared uint tile[4][8];
void main() {
  const uint cell = place.y * 16 + place.x;
  // EXPECT race write workgroup tile[thread]
  tile[local.y][local.x] = values[cell];
  if (MENDED) barrier();
  // EXPECT race read workgroup tile[*]
  results[cell] = tile[local.x % 4][2 * local.y + local.x / 4];
}
