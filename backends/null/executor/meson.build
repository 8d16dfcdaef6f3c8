lane_loop_args = cpp.get_supported_arguments(
  # Neither changes a result. Without them, square roots and rounding are not vectorised.
  '-fno-math-errno',
  '-fno-trapping-math',
  # Clang warns of each operation that has no vector form, such as division.
  '-Wno-pass-failed',
)

# Each includes itself once for each instruction set, so they are no part of a unity build.
simd_lib = static_library(
  'davit_null_simd',
  'simd/lane_loops.cc',
  'simd/vector_steps.cc',
  cpp_args: lane_loop_args,
  dependencies: [highway_dep, ir_dep],
  override_options: ['unity=off'],
  kwargs: hidden,
)

executor_lib = static_library(
  'davit_null_executor',
  'address_book.cc',
  'address_steps.cc',
  'allocation.cc',
  'arithmetic_directed.cc',
  'assembler.cc',
  'batching.cc',
  'chains.cc',
  'check_steps.cc',
  'control_steps.cc',
  'full_ballots.cc',
  'grid.cc',
  'instruction_set.cc',
  'kernel.cc',
  'lowering.cc',
  'memory_map.cc',
  'memory_steps.cc',
  'operations.cc',
  'print_steps.cc',
  'schedule.cc',
  'subgroup_steps.cc',
  'tile_step.cc',
  link_whole: simd_lib,
  dependencies: compiler_dep,
  kwargs: hidden,
)
executor_dep = declare_dependency(link_with: executor_lib, dependencies: compiler_dep)

if build_tests
  executor_test = executable(
    'executor_test',
    'arithmetic_test.cc',
    'batching_test.cc',
    'chains_test.cc',
    'control_flow_test.cc',
    'fast_paths_test.cc',
    'grid_test.cc',
    'load_motion_test.cc',
    'memory_test.cc',
    'specialize_test.cc',
    'subgroup_test.cc',
    'tile_test.cc',
    dependencies: [compiler_dep, executor_dep, gtest_main_dep],
  )
  test('null_executor', executor_test, protocol: 'gtest', suite: 'threads', timeout: 120)
endif
