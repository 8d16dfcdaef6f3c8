#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
// Invocation i sums the first i + 1 nodes of a list, and counts its visit in each.
layout(local_size_x = 40) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node {
  Node next;
  uint value;
  uint visits;
};
layout(push_constant) uniform Parameters { Node head; };
layout(binding = 0) writeonly buffer Sums { uint sums[]; };

void main() {
  uint sum = 0u;
  Node node = head;
  for (uint i = 0u; i <= gl_LocalInvocationIndex; ++i) {
    sum += node.value;
    atomicAdd(node.visits, 1u);
    node = node.next;
    // Not at the top, after which lavapipe would load through the null address.
    if (uvec2(node) == uvec2(0u)) break;
  }
  sums[gl_LocalInvocationIndex] = sum;
}
