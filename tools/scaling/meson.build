compile_scaling = executable(
  'compile-scaling',
  'main.cc',
  'shapes.cc',
  dependencies: [davit_dep, abseil_dep, test_code_dep],
  include_directories: root_include,
)
largest_example = files('../../examples/matmul.comp')
benchmark('compile scaling', compile_scaling, args: largest_example, depends: plugins, timeout: 300)
test(
  'compile scaling',
  compile_scaling,
  # Only an optimised build has the time for the full factor.
  args: [largest_example, get_option('optimization') in ['2', '3'] ? '10' : '2', '1'],
  depends: plugins,
  timeout: 300,
)
