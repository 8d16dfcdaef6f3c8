// result = a * x + y, one float a thread.
//
//   davit run saxpy.comp --in x=x.npy --in y=y.npy --out result=result.npy --param a=2

#version 450

layout(local_size_x = 256, local_size_x_id = 0) in;

layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Y { float y[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Parameters { float a; };

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (i < uint(result.length())) result[i] = a * x[i] + y[i];
}
