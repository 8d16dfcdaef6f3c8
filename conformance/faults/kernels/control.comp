#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(binding = 1) buffer Results { uint results[]; };
layout(binding = 2) buffer Flags { uint flags[]; };
layout(push_constant) uniform Parameters { uint count; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

// CASE return_before_a_barrier
shared uint tile[64];
void main() {
  if (!MENDED && id >= count) return;
  tile[thread] = values[id];
  // EXPECT divergent_barrier barrier by 64..99
  // EXPECT divergent_barrier miss by 100..127
  barrier();
  results[id] = tile[0];
}

// CASE barrier_inside_the_reduction_test grid=1
void main() {
  for (uint reach = 32; reach > 0; reach /= 2) {
    if (MENDED || thread < reach) {
      results[id] += reach;
      // EXPECT divergent_barrier barrier by 0..31
      // EXPECT divergent_barrier miss by 1..63
      barrier();
    }
  }
}

// CASE barrier_in_a_ragged_loop grid=1
void main() {
  for (uint i = thread; i < (MENDED ? 128 : count); i += 64) {
    results[i] = values[i];
    // EXPECT divergent_barrier barrier by 0..35
    // EXPECT divergent_barrier miss by 36..63
    barrier();
  }
}

// CASE barrier_in_a_function_that_some_call grid=1
void Store(uint value) {
  results[id] = value;
  // EXPECT divergent_barrier barrier by 1..63
  // EXPECT divergent_barrier miss by 0
  barrier();
}
void main() {
  if (MENDED || values[id] != 0) Store(values[id]);
}

// CASE mean_of_nothing
void main() {
  const uint members = MENDED ? max(values[id], 1) : values[id];
  // EXPECT division_by_zero divide by 0
  results[id] = count / members;
}

// CASE remainder_by_a_difference
void main() {
  const int gap = int(values[id]) - int(count);
  if (MENDED && gap == 0) return;
  // EXPECT division_by_zero divide by 100
  results[id] = uint(1000 % abs(gap));
}

// CASE stride_rounded_down_to_zero
void main() {
  const uint stride = (MENDED ? count + 127 : count) / 128;
  // EXPECT division_by_zero divide
  results[id] = values[id] / stride;
}

// CASE unsigned_countdown budget=20000
void main() {
  uint sum = 0;
  // EXPECT step_budget run
  for (uint i = 7; MENDED ? i < 8 : i >= 0; --i) sum += values[i % 128];
  results[id] = sum;
}

// CASE search_that_stops_narrowing budget=20000
void main() {
  uint low = 0;
  const uint high = values[id] == 77 ? 1 : 0;
  // EXPECT step_budget run by 77
  while (low < high) low = (low + high) / 2 + (MENDED ? 1 : 0);
  results[id] = low;
}

// CASE flag_that_nobody_raises budget=20000
void main() {
  if (id == 0) atomicExchange(flags[MENDED ? 1 : 0], 1);
  // EXPECT step_budget run by 64
  if (id == 64) while (atomicOr(flags[1], 0) == 0) {}
}
