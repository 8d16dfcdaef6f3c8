math_lib = static_library(
  'davit_math',
  'exponential.cc',
  'hyperbolic.cc',
  'inverse_trigonometric.cc',
  'logarithm.cc',
  'parts.cc',
  'power.cc',
  'remainder.cc',
  'term.cc',
  'trigonometric.cc',
  dependencies: ir_dep,
  kwargs: hidden,
)
math_dep = declare_dependency(link_with: math_lib, dependencies: ir_dep)
