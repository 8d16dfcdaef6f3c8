// Kernels without a fault, which a checker might take for faulty.

#version 450
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) coherent buffer Results { uint results[]; };
layout(binding = 2) coherent buffer Flags { uint flags[]; };
layout(push_constant) uniform Parameters { uint count; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

// CASE lock grid=4
void main() {
  if (thread != 0) return;
  while (atomicCompSwap(flags[0], 0, 1) != 0) {}
  memoryBarrierBuffer();
  results[0] += gl_WorkGroupID.x + 1;
  memoryBarrierBuffer();
  atomicExchange(flags[0], 0);
}

// CASE lock_among_lanes
void main() {
  for (bool done = false; !done;) {
    if (atomicCompSwap(flags[0], 0, 1) == 0) {
      memoryBarrierBuffer();
      results[0] += values[id];
      memoryBarrierBuffer();
      atomicExchange(flags[0], 0);
      done = true;
    }
  }
}

// CASE message_relayed grid=3
void main() {
  const uint group = gl_WorkGroupID.x;
  if (thread != 0) return;
  while (atomicLoad(flags[0], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) !=
         group) {}
  results[group] = results[0] + 1;
  atomicStore(flags[0], group + 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
}

// CASE last_workgroup_adds_up
shared bool is_last;
void main() {
  results[id] = values[id];
  memoryBarrierBuffer();
  barrier();
  if (thread == 0) {
    memoryBarrierBuffer();
    is_last = atomicAdd(flags[0], 1) == gl_NumWorkGroups.x - 1;
    memoryBarrierBuffer();
  }
  barrier();
  if (is_last) flags[64 + thread] = results[thread] + results[64 + thread];
}

// CASE look_back grid=4
void main() {
  if (thread != 0) return;
  const uint tile = atomicAdd(flags[0], 1);
  uint before = 0;
  if (tile > 0) {
    while (atomicOr(flags[tile], 0) == 0) {}
    memoryBarrierBuffer();
    before = results[tile - 1];
  }
  results[tile] = before + values[tile];
  memoryBarrierBuffer();
  atomicExchange(flags[tile + 1], 1);
}

// CASE byte_neighbours
layout(binding = 3) buffer Bytes { uint8_t bytes[]; };
shared uint8_t staged[64];
void main() {
  staged[thread] = uint8_t(values[id]);
  bytes[id] = staged[thread];
}

// CASE components_of_one_vector
shared uvec4 staged[16];
void main() {
  staged[thread / 4][thread % 4] = values[id];
  barrier();
  results[id] = staged[15 - thread / 4].y;
}

// CASE all_raise_one_flag
shared bool any_odd;
void main() {
  if (thread == 0) any_odd = false;
  barrier();
  if (values[id] % 2 == 1) any_odd = true;
  barrier();
  if (any_odd) flags[0] = 1;
}

// CASE ragged_tile_masked_after_reading
shared uint tile[64];
void main() {
  if (id < count) tile[thread] = values[id];
  barrier();
  const uint other = tile[63 - thread];
  results[id] = mix(0u, other * 3, (id ^ 63) < count);
}

// CASE struct_copied_half_filled
struct Hit { uint found; uint place; };
shared Hit hits[64];
void main() {
  Hit own;
  own.found = values[id] % 2;
  if (own.found != 0) own.place = id;
  hits[thread] = own;
  barrier();
  const Hit other = hits[63 - thread];
  if (other.found != 0) results[id] = other.place;
}

// CASE shuffle_from_the_lane_that_knows
void main() {
  uint first;
  if (gl_SubgroupInvocationID == 0) first = values[id];
  results[id] = subgroupShuffle(first, 0);
}

// CASE word_packed_by_fields
void main() {
  uint word;
  for (int i = 0; i < 4; ++i) word = bitfieldInsert(word, values[id] + i, 8 * i, 8);
  results[id] = word;
}

// CASE new_buffer_written_then_read
layout(binding = 3) coherent buffer Fresh { uint fresh[]; };
void main() {
  fresh[id] = values[id];
  memoryBarrierBuffer();
  barrier();
  results[id] = fresh[id ^ 63];
}

// CASE whole_workgroup_returns
shared uint tile[64];
void main() {
  if (values[gl_WorkGroupID.x] == 0) return;
  tile[thread] = values[id];
  barrier();
  results[id] = tile[63 - thread];
}

// CASE guarded_by_short_circuits grid=3
void main() {
  if (id < 128 && values[id] != 0 && count / values[id] > 1) results[id] = 1;
  if (id < 128) flags[id] = values[id] == 0 ? 0 : count % values[id];
}

// CASE float_division_by_zero
void main() { results[id] = floatBitsToUint(float(count) / float(values[id])); }
