RWStructuredBuffer<uint> values : register(u0);
RWStructuredBuffer<uint> results : register(u1);

// CASE read_past_the_end
[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  // EXPECT out_of_bounds read buffer values[128] by 127
  results[id] = values[MENDED ? id : id + 1];
}

// CASE barrier_without_a_group_sync
groupshared uint tile[64];
[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID, uint thread : SV_GroupIndex) {
  // EXPECT race write workgroup tile[thread]
  tile[thread] = values[id];
  GroupMemoryBarrier();
  if (MENDED) GroupMemoryBarrierWithGroupSync();
  // EXPECT race read workgroup tile[63-thread]
  results[id] = tile[63 - thread];
}

// CASE total_never_cleared grid=1
groupshared uint total;
[numthreads(64, 1, 1)]
void main(uint thread : SV_GroupIndex) {
  if (MENDED && thread == 0) total = 0;
  GroupMemoryBarrierWithGroupSync();
  // EXPECT uninitialized read workgroup total
  const uint start = total;
  // EXPECT uninitialized use
  results[thread] = start + values[thread];
}
