#version 450
#extension GL_EXT_buffer_reference : require
// Reads a word by its binding and by its address, around writes to it made the other way.
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(push_constant) uniform Parameters { Word first; Word second; };
layout(binding = 0) buffer Watched { uint watched[]; };
layout(binding = 1) buffer Seen { uint seen[]; };

void main() {
  uint a = watched[0];
  first.value = 20u;
  uint b = watched[0];
  uint c = second.value;
  seen[4] = 40u;
  uint d = second.value;
  seen[0] = a;
  seen[1] = b;
  seen[2] = c;
  seen[3] = d;
}
