#version 450
#extension GL_KHR_memory_scope_semantics : require

layout(local_size_x = 64) in;
layout(binding = 0) coherent buffer Values { uint values[]; };
layout(binding = 1) coherent buffer Results { uint results[]; };
layout(binding = 2) coherent buffer Flags { uint flags[]; };

uint thread = gl_LocalInvocationIndex;
uint id = gl_GlobalInvocationID.x;

#define RAISE(scope, order) atomicStore(flags[0], 1u, scope, gl_StorageSemanticsBuffer, order)
#define IS_RAISED(scope, order) (atomicLoad(flags[0], scope, gl_StorageSemanticsBuffer, order) != 0)

// CASE message_without_a_release
void main() {
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    if (MENDED) memoryBarrierBuffer();
    atomicExchange(flags[0], 1);
  } else if (id == 64) {
    while (!IS_RAISED(gl_ScopeDevice, gl_SemanticsAcquire)) {}
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE message_without_an_acquire
void main() {
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    RAISE(gl_ScopeDevice, gl_SemanticsRelease);
  } else if (id == 64) {
    while (atomicOr(flags[0], 0) == 0) {}
    if (MENDED) memoryBarrierBuffer();
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE message_written_after_its_release
void main() {
  if (id == 0) {
    if (MENDED) values[5] = 42;
    RAISE(gl_ScopeDevice, gl_SemanticsRelease);
    // EXPECT race write buffer values[5] by 0
    if (!MENDED) values[5] = 42;
  } else if (id == 64) {
    while (!IS_RAISED(gl_ScopeDevice, gl_SemanticsAcquire)) {}
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE fence_too_narrow
void main() {
  if (id == 0) {
    // EXPECT race write buffer values[5] by 0
    values[5] = 42;
    groupMemoryBarrier();
    if (MENDED) memoryBarrier();
    atomicExchange(flags[0], 1);
  } else if (id == 64) {
    while (atomicOr(flags[0], 0) == 0) {}
    memoryBarrier();
    // EXPECT race read buffer values[5] by 64
    results[0] = values[5];
  }
}

// CASE atomic_too_narrow
const int kScope = MENDED ? gl_ScopeDevice : gl_ScopeWorkgroup;
void main() {
  // EXPECT race atomic buffer results[0] by 0..63
  // EXPECT race atomic buffer results[0] by 64..127
  atomicAdd(results[0], values[id], kScope, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

// CASE release_for_others_without_a_barrier
void main() {
  if (gl_WorkGroupID.x == 0) {
    // EXPECT race write buffer values[thread] by 1..63
    values[thread] = 3 * thread;
    memoryBarrierBuffer();
    if (MENDED) barrier();
    if (thread == 0) RAISE(gl_ScopeDevice, gl_SemanticsRelease);
  } else {
    while (!IS_RAISED(gl_ScopeDevice, gl_SemanticsAcquire)) {}
    // EXPECT race read buffer values[thread] by 65..127
    results[thread] = values[thread];
  }
}

// CASE last_workgroup_without_fences
void main() {
  if (thread != 0) return;
  // EXPECT race write buffer results[*] by 0 64
  results[1 + gl_WorkGroupID.x] = values[id] + 1;
  if (MENDED) memoryBarrierBuffer();
  if (atomicAdd(flags[0], 1) != gl_NumWorkGroups.x - 1) return;
  if (MENDED) memoryBarrierBuffer();
  // EXPECT race read buffer results[*] by 0 64
  results[0] = results[1] + results[2];
}
