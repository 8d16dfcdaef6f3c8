#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) buffer Fresh { uint fresh[]; };
layout(push_constant) uniform Parameters { uint count; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

// CASE ragged_tile_summed_whole
shared uint tile[64];
void main() {
  if (MENDED || id < count) tile[thread] = id < count ? values[id] : 0;
  barrier();
  if (thread != 0) return;
  uint sum = 0;
  // EXPECT uninitialized read workgroup tile[36..63] by 64
  for (uint i = 0; i < 64; ++i) sum += tile[i];
  // EXPECT uninitialized use by 64
  results[gl_WorkGroupID.x] = sum;
}

// CASE bins_never_cleared grid=1
shared uint bins[64];
void main() {
  if (MENDED || thread < 63) bins[thread] = 0;
  barrier();
  // EXPECT uninitialized read workgroup bins[63] by 63
  // EXPECT uninitialized use by 63
  atomicAdd(bins[values[id]], 1);
}

// CASE flag_set_only_when_found
shared bool found;
void main() {
  if (MENDED && thread == 0) found = false;
  barrier();
  if (values[id] == 7) found = true;
  barrier();
  // EXPECT uninitialized read workgroup found by 64..127
  const bool skips = found;
  // EXPECT uninitialized use by 64..127
  if (skips) return;
  results[id] = 1;
}

// CASE sum_never_cleared
void main() {
  uint sum;
  if (MENDED) sum = 0;
  // EXPECT uninitialized read private sum
  for (uint i = 0; i < count; i += 25) sum += values[i];
  // EXPECT uninitialized use
  results[id] = sum;
}

// CASE index_set_on_one_path
void main() {
  uint best;
  if (MENDED || values[id] != 70) best = 127 - id;
  // EXPECT uninitialized read private best by 70
  const uint place = best % 128;
  // EXPECT uninitialized use by 70
  results[id] = values[place];
}

// CASE private_array_partly_filled
void main() {
  uint powers[4];
  for (uint i = 0; i < (MENDED ? 4 : 3); ++i) powers[i] = values[id] << i;
  // EXPECT uninitialized read private powers[3]
  const uint chosen = powers[id % 4];
  // EXPECT uninitialized use
  results[id] = chosen + 1;
}

// CASE passed_through_workgroup_memory grid=1
shared uint tile[64];
void main() {
  uint own[2];
  own[0] = values[id];
  if (MENDED) own[1] = 0;
  // EXPECT uninitialized read private own[1] by 9
  tile[thread] = own[values[id] == 9 ? 1 : 0];
  barrier();
  // EXPECT uninitialized use by 54
  results[id] = tile[63 - thread];
}

// CASE accumulated_into_a_new_buffer
void main() {
  // EXPECT uninitialized read buffer fresh[id]
  const uint before = MENDED ? 0 : fresh[id];
  // EXPECT uninitialized use
  fresh[id] = before + values[id];
}

// CASE counter_in_a_new_buffer grid=1
void main() {
  if (thread != 0) return;
  if (MENDED) fresh[2] = 0;
  // EXPECT uninitialized read buffer fresh[2] by 0
  // EXPECT uninitialized use by 0
  atomicAdd(fresh[2], count);
}
