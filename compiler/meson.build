ir_lib = static_library(
  'davit_ir',
  'analysis/effects.cc',
  'analysis/uniformity.cc',
  'ir/builder.cc',
  'ir/evaluate.cc',
  'ir/identities.cc',
  'ir/ir.cc',
  'ir/parser.cc',
  'ir/printer.cc',
  'ir/verifier.cc',
  dependencies: base_dep,
  kwargs: hidden,
)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: base_dep)

math_dep = ir_dep
subdir('math')

compiler_dep = declare_dependency(dependencies: [ir_dep, math_dep])

if build_tests
  test(
    'uniformity',
    executable(
      'uniformity_test',
      'analysis/uniformity_test.cc',
      dependencies: [ir_dep, gtest_dep, gtest_main_dep],
    ),
    protocol: 'gtest',
  )
endif
