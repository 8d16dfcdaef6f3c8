// One round of finding a graph's connected components. Right on any grid.
//
//   davit run components.comp --in edges=edges.npy --in labels=labels.npy --out labels=labels.npy
//       --rounds 1000 --until-unchanged changed
//
// Each label starts as its vertex's own number, and points at a vertex of the same component that
// is no higher, so the labels form trees. A round hangs the higher of each edge's two roots under
// the lower. Whole trees merge at once, so the rounds grow with the logarithm of the graph's size
// and not with its diameter. After a round that joins nothing, each label is the lowest vertex of
// its component.

#version 450
#extension GL_KHR_memory_scope_semantics : require

layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Edges { uvec2 edges[]; };
layout(binding = 1) coherent buffer Labels { uint labels[]; };
layout(binding = 2) buffer Changed { uint changed; };
layout(binding = 3) buffer Rounds { uint rounds; };

// Other invocations lower labels meanwhile, so a plain read would be a race.
uint Label(uint vertex) {
  return atomicLoad(labels[vertex], gl_ScopeDevice, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
}

// Halves the path as it goes. Labels only ever fall, so whatever order the invocations run in, a
// stale one is still a step towards the root.
uint Root(uint vertex) {
  uint parent = Label(vertex);
  while (parent < vertex) {
    const uint above = Label(parent);
    if (above < parent) atomicMin(labels[vertex], above);
    vertex = parent;
    parent = above;
  }
  return vertex;
}

void main() {
  const uint first = gl_GlobalInvocationID.x;
  const uint stride = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  if (first == 0) ++rounds;

  bool joined = false;
  for (uint i = first; i < edges.length(); i += stride) {
    const uint one = Root(edges[i].x);
    const uint other = Root(edges[i].y);
    if (one == other) continue;
    // Of several edges that hang one root, the lowest wins. The others try again next round.
    atomicMin(labels[max(one, other)], min(one, other));
    joined = true;
  }
  if (joined) atomicOr(changed, 1);

  for (uint vertex = first; vertex < labels.length(); vertex += stride) {
    const uint root = Root(vertex);
    if (root < Label(vertex)) atomicMin(labels[vertex], root);
  }
}
