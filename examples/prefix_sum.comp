// sums[i] = values[0] + ... + values[i], modulo 2^32, for any length in one dispatch on any grid.
//
//   davit run prefix_sum.comp --in values=values.npy --out sums=sums.npy
//
// A workgroup scans one tile, then finds the sum of all earlier tiles by decoupled look-back: each
// tile publishes its own total at once, and its running total as soon as it knows it. Tiles are
// handed out by a counter, so a workgroup only ever waits for one that has started.

#version 450

const uint kThreads = 256;
const uint kPerThread = 8;
const uint kTile = kThreads * kPerThread;

layout(local_size_x = kThreads) in;

layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
// Starts as zeros, and needs two words for every tile but the last. With fewer, nothing is written.
layout(binding = 2) coherent buffer Scratch {
  uint next_tile;
  uint published[];
} scratch;

const uint kNothing = 0;
const uint kOwnTotal = 1;
const uint kRunningTotal = 2;

shared uint group_tile;
shared uint group_base;
shared uint totals[kThreads];

// Each word holds half of the total beside what kind it is, so no order between them is needed.
void Publish(uint tile, uint kind, uint total) {
  atomicExchange(scratch.published[2 * tile], kind << 16 | total & 0xffff);
  atomicExchange(scratch.published[2 * tile + 1], kind << 16 | total >> 16);
}

uint SumOfTilesBefore(uint tile) {
  uint sum = 0;
  while (tile > 0) {
    const uint low = atomicOr(scratch.published[2 * tile - 2], 0);
    const uint high = atomicOr(scratch.published[2 * tile - 1], 0);
    const uint kind = low >> 16;
    if (kind == kNothing || kind != high >> 16) continue;
    sum += high << 16 | low & 0xffff;
    tile = kind == kRunningTotal ? 0 : tile - 1;
  }
  return sum;
}

// The sum of `value` over this thread and those before it.
uint ScanWorkgroup(uint value) {
  const uint thread = gl_LocalInvocationID.x;
  for (uint reach = 1; reach < kThreads; reach *= 2) {
    totals[thread] = value;
    barrier();
    if (thread >= reach) value += totals[thread - reach];
    barrier();
  }
  return value;
}

void ScanTile(uint tile, bool is_last, uint count) {
  const uint first = tile * kTile + gl_LocalInvocationID.x * kPerThread;
  uint partial[kPerThread];
  uint own = 0;
  for (uint i = 0; i < kPerThread; ++i) {
    if (first + i < count) own += values[first + i];
    partial[i] = own;
  }
  const uint through_own = ScanWorkgroup(own);

  if (gl_LocalInvocationID.x == kThreads - 1) {
    if (!is_last) Publish(tile, kOwnTotal, through_own);
    const uint base = SumOfTilesBefore(tile);
    if (!is_last) Publish(tile, kRunningTotal, base + through_own);
    group_base = base;
  }
  barrier();

  const uint before = group_base + through_own - own;
  for (uint i = 0; i < kPerThread; ++i) {
    if (first + i < count) sums[first + i] = before + partial[i];
  }
}

void main() {
  const uint count = min(uint(values.length()), uint(sums.length()));
  if (count == 0) return;
  const uint last_tile = (count - 1) / kTile;
  if (gl_WorkGroupID.x > last_tile || uint(scratch.published.length()) < 2 * last_tile) return;

  while (true) {
    if (gl_LocalInvocationID.x == 0) group_tile = atomicAdd(scratch.next_tile, 1);
    barrier();
    const uint tile = group_tile;
    if (tile > last_tile) return;
    ScanTile(tile, tile == last_tile, count);
  }
}
