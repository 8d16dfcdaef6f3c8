#version 450
// Tells how bytes were divided among its bindings.
layout(binding = 0) buffer First { uint first[]; };
layout(binding = 1) buffer Second { uint second[]; };
layout(binding = 2) buffer Third { uint third[]; };
layout(binding = 3) buffer Seen { uint seen[]; };
void main() {
  uint sum = 0;
  for (int i = 0; i < first.length(); ++i) sum += first[i];
  for (int i = 0; i < second.length(); ++i) sum += second[i] * 10u;
  for (int i = 0; i < third.length(); ++i) sum += third[i] * 100u;
  seen[0] = sum;
  seen[1] = seen.length();
}
