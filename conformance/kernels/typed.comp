#version 450
// Doubles values of a type that is given as the macro T.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#ifndef T
#define T uint
#endif
layout(local_size_x = 4) in;
layout(binding = 0) buffer Values { T values[]; };
void main() { values[gl_LocalInvocationID.x] *= T(2); }
