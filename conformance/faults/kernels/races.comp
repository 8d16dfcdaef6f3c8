#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) buffer Flags { uint flags[]; };
layout(push_constant) uniform Parameters { uint count; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

// CASE reversal_without_a_barrier
shared uint tile[64];
void main() {
  // EXPECT race write workgroup tile[thread]
  tile[thread] = values[id];
  if (MENDED) barrier();
  // EXPECT race read workgroup tile[63-thread]
  results[id] = tile[63 - thread];
}

// CASE tile_refilled_too_soon
shared uint tile[64];
void main() {
  uint sum = 0;
  for (uint start = 0; start < count; start += 64) {
    // EXPECT race write workgroup tile[thread]
    tile[thread] = values[start + thread];
    barrier();
    // EXPECT race read workgroup tile[63-thread]
    sum += tile[63 - thread];
    if (MENDED) barrier();
  }
  results[id] = sum;
}

// CASE lanes_assumed_in_step grid=1
shared uint partial[64];
void main() {
  partial[thread] = values[id];
  barrier();
  for (uint reach = 32; reach > 0; reach /= 2) {
    uint other = 0;
    // EXPECT race read workgroup partial[*] by 0..15
    if (thread < reach) other = partial[thread + reach];
    // EXPECT race write workgroup partial[thread] by 1..31
    if (thread < reach) partial[thread] += other;
    if (MENDED) subgroupBarrier();
  }
  if (thread == 0) results[0] = partial[0];
}

// CASE subgroup_barrier_between_subgroups grid=1
shared uint totals[2];
void main() {
  const uint total = subgroupAdd(values[id]);
  // EXPECT race write workgroup totals[1] by 32
  if (thread % 32 == 0) totals[thread / 32] = total;
  subgroupBarrier();
  if (MENDED) barrier();
  // EXPECT race read workgroup totals[1] by 0
  if (thread == 0) results[0] = totals[0] + totals[1];
}

// CASE memory_barrier_for_a_barrier grid=1
shared uint scale;
void main() {
  // EXPECT race write workgroup scale by 0
  if (thread == 0) scale = values[3];
  memoryBarrierShared();
  if (MENDED) barrier();
  // EXPECT race read workgroup scale by 1..63
  results[id] = scale * values[id];
}

// CASE counter_cleared_without_a_barrier grid=1
shared uint odd;
void main() {
  // EXPECT race write workgroup odd by 0
  if (thread == 0) odd = 0;
  if (MENDED) barrier();
  // EXPECT race atomic workgroup odd by 1..63
  if (values[id] % 2 == 1) atomicAdd(odd, 1);
  barrier();
  results[id] = odd;
}

// CASE two_lanes_write_one_word grid=1
void main() {
  // EXPECT race write buffer results[0] by 0
  // EXPECT race write buffer results[0] by 1
  if (thread < 2) results[MENDED ? thread : thread / 2] = values[thread] + 1;
}

// CASE shifted_in_place grid=1
void main() {
  // EXPECT race read buffer values[id+1] by 0..62
  const uint next = values[id + 1];
  if (MENDED) memoryBarrierBuffer();
  if (MENDED) barrier();
  // EXPECT race write buffer values[id] by 1..63
  values[id] = next;
}

// CASE barrier_between_workgroups
void main() {
  // EXPECT race write buffer flags[id]
  flags[id] = values[id] + 1;
  memoryBarrierBuffer();
  barrier();
  // EXPECT race read buffer flags[127-id]
  results[id] = flags[MENDED ? id ^ 63 : 127 - id];
}

// CASE output_indexed_by_local_id
void main() {
  // EXPECT race write buffer results[thread] by 0..63
  // EXPECT race write buffer results[thread] by 64..127
  results[MENDED ? id : thread] = values[id] + 1;
}

// CASE total_cleared_by_the_kernel
void main() {
  // EXPECT race write buffer results[0] by 0
  if (!MENDED && id == 0) results[0] = 0;
  memoryBarrierBuffer();
  barrier();
  // EXPECT race atomic buffer results[0] by 64..127
  atomicAdd(results[0], values[id]);
}

// CASE plain_read_of_a_maximum
void main() {
  // EXPECT race read buffer results[0]
  if (!MENDED && results[0] > values[id]) return;
  // EXPECT race atomic buffer results[0]
  atomicMax(results[0], values[id]);
}
