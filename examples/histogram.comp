// Counts how often each byte value occurs. Right on any grid.
//
//   davit run histogram.comp --in data=FILE --out bins=bins.npy
//
// GLSL's lengths and these bins have 32 bits, so one dispatch takes less than 4 GiB. histogram.cc
// counts larger files piece by piece.

#version 450
#extension GL_EXT_shader_8bit_storage : require

const uint kThreads = 256;
const uint kBins = 256;
// Each run of 32 threads counts in its own copy of the bins, so that fewer atomics collide.
const uint kCopies = kThreads / 32;
// A workgroup must read about this much to pay for clearing and merging its copies.
const uint kVectorsPerGroup = 16 * kThreads;

layout(local_size_x = kThreads) in;

// Two views of one buffer: wide loads for the bulk, and single bytes for the last few.
layout(binding = 0) readonly buffer Bytes { uint8_t data[]; };
layout(binding = 0) readonly buffer Vectors { uvec4 vectors[]; };
layout(binding = 1) buffer Bins { uint bins[kBins]; };

shared uint counts[kCopies][kBins];

void Count(uint value) { atomicAdd(counts[gl_LocalInvocationID.x / 32][value & 0xff], 1); }

void CountWord(uint word) {
  Count(word);
  Count(word >> 8);
  Count(word >> 16);
  Count(word >> 24);
}

void main() {
  const uint thread = gl_LocalInvocationID.x;
  const uint tail_count = uint(data.length()) % 16;
  const uint vector_count = uint(vectors.length());
  const uint groups = min(gl_NumWorkGroups.x, vector_count / kVectorsPerGroup + 1);
  if (gl_WorkGroupID.x >= groups) return;

  for (uint copy = 0; copy < kCopies; ++copy) counts[copy][thread] = 0;
  barrier();

  for (uint i = gl_GlobalInvocationID.x; i < vector_count; i += groups * kThreads) {
    const uvec4 words = vectors[i];
    CountWord(words.x);
    CountWord(words.y);
    CountWord(words.z);
    CountWord(words.w);
  }
  if (gl_WorkGroupID.x == 0 && thread < tail_count) {
    Count(uint(data[vector_count * 16 + thread]));
  }
  barrier();

  uint total = 0;
  for (uint copy = 0; copy < kCopies; ++copy) total += counts[copy][thread];
  if (total != 0) atomicAdd(bins[thread], total);
}
