#version 450
// Writes one element alone.
layout(binding = 0) buffer Marks { uint marks[]; };
layout(push_constant) uniform Parameters { uint place; };
void main() { marks[place] = 7u; }
