#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_debug_printf : require
layout(local_size_x = 3) in;
layout(binding = 0) readonly buffer Part { float value; } parts[];
void main() { debugPrintfEXT("%f", parts[nonuniformEXT(gl_LocalInvocationID.x)].value); }
