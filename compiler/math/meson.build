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

if build_tests
  test(
    'math',
    executable(
      'math_test',
      'accuracy_test.cc',
      'exactness_test.cc',
      'test_kernel.cc',
      dependencies: [math_dep, gtest_dep, gtest_main_dep],
    ),
    protocol: 'gtest',
  )
endif
