#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
// Workgroup i copies four vectors backwards, from the end of one row to the start of another.
layout(local_size_x = 4) in;
layout(buffer_reference, buffer_reference_align = 16) buffer Quad { uvec4 value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Row { uvec4 quads[]; };
struct Job {
  Quad last;
  uint64_t target;
};
layout(binding = 0) readonly buffer Jobs { Job jobs[]; };

Quad Before(Quad quad, int count) { return quad - count; }

void main() {
  Job job = jobs[gl_WorkGroupID.x];
  int i = int(gl_LocalInvocationID.x);
  Row(job.target).quads[i] = Before(job.last, i).value + 100u;
}
