# No target here may search this folder for headers, or limits.h would hide the C library's.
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
  implicit_include_directories: false,
  kwargs: hidden,
)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: base_dep)

math_dep = ir_dep
subdir('math')

spirv_names = custom_target(
  input: spirv_headers_dep.get_variable(pkgconfig: 'includedir') / 'spirv/unified1/spirv.core.grammar.json',
  output: 'spirv_names.cc',
  command: [find_program('spirv/generate_names.py'), '@INPUT@', '@OUTPUT@'],
)
compiler_lib = static_library(
  'davit_compiler',
  'analysis/range.cc',
  'analysis/ranges.cc',
  'compile.cc',
  'passes/bounds.cc',
  'passes/dead_code.cc',
  'passes/fold.cc',
  'passes/fuse.cc',
  'passes/merge_accesses.cc',
  'passes/narrow.cc',
  'passes/number_values.cc',
  'passes/promote.cc',
  'passes/short_indices.cc',
  'passes/speculate.cc',
  'passes/tables.cc',
  'passes/unroll.cc',
  'spirv/arithmetic.cc',
  'spirv/binary.cc',
  'spirv/bits.cc',
  'spirv/builtins.cc',
  'spirv/composite.cc',
  'spirv/context.cc',
  'spirv/control_flow.cc',
  'spirv/data_type.cc',
  'spirv/declarations.cc',
  'spirv/execution.cc',
  'spirv/glsl_components.cc',
  'spirv/glsl_geometry.cc',
  'spirv/glsl_packing.cc',
  'spirv/matrix.cc',
  'spirv/memory.cc',
  'spirv/operations.cc',
  'spirv/reader.cc',
  'spirv/reflection.cc',
  'spirv/refusal.cc',
  'spirv/scopes.cc',
  'spirv/switch_layout.cc',
  'spirv/synchronization.cc',
  'spirv/variables.cc',
  spirv_names,
  cpp_args: '-DSPV_ENABLE_UTILITY_CODE',
  dependencies: [ir_dep, math_dep, spirv_headers_dep],
  implicit_include_directories: false,
  kwargs: hidden,
)
compiler_dep = declare_dependency(link_with: compiler_lib, dependencies: [ir_dep, math_dep])

if build_tests
  test(
    'uniformity',
    executable(
      'uniformity_test',
      'analysis/uniformity_test.cc',
      dependencies: [ir_dep, gtest_dep, gtest_main_dep],
      implicit_include_directories: false,
    ),
    protocol: 'gtest',
  )
endif
