// The twin of examples/saxpy.comp.

kernel void saxpy(global const float* restrict x, global const float* restrict y,
                  global float* restrict result, float a, uint count) {
  const uint i = get_global_id(0);
  if (i < count) result[i] = a * x[i] + y[i];
}
