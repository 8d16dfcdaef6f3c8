subdir('ptx')

cuda_deps = [common_dep, native_dep, ptx_dep, cuda_headers_dep, dl_dep]
cuda_lib = static_library(
  'davit_cuda_runtime',
  'arena.cc',
  'assembler.cc',
  'backend.cc',
  'background.cc',
  'block_pool.cc',
  'block_shape.cc',
  'built_ins.cc',
  'compiler_log.cc',
  'context.cc',
  'crew.cc',
  'device.cc',
  'dispatcher.cc',
  'driver.cc',
  'encoder.cc',
  'foreign_memory.cc',
  'function.cc',
  'graph.cc',
  'image.cc',
  'jit_compiler.cc',
  'lane.cc',
  'lane_count.cc',
  'launch_log.cc',
  'link_check.cc',
  'linker.cc',
  'list.cc',
  'memory.cc',
  'memory_source.cc',
  'module.cc',
  'native/build.cc',
  'native/executable.cc',
  'native/fault_record.cc',
  'native/fault_sites.cc',
  'native/image.cc',
  'native/loaded_module.cc',
  'native/offline.cc',
  'native/program.cc',
  'native/units.cc',
  'path_tuner.cc',
  'placement.cc',
  'precedence.cc',
  'properties.cc',
  'ptxas.cc',
  'queue.cc',
  'reach.cc',
  'shape_variants.cc',
  'specializer.cc',
  'spirv_executable.cc',
  'spirv_launch.cc',
  'report/call_graph.cc',
  'report/examine.cc',
  'report/lints.cc',
  'report/machine_facts.cc',
  'report/occupancy.cc',
  'report/sites.cc',
  'staging.cc',
  'stream.cc',
  'timeline.cc',
  dependencies: [cuda_deps, host_code_dep],
  kwargs: hidden,
)

cuda_plugin = shared_module(
  'davit_cuda',
  'plugin.cc',
  link_with: cuda_lib,
  dependencies: cuda_deps,
  kwargs: plugin_kwargs,
)
plugins += cuda_plugin

if build_tests
  subdir('simulator')

  # Not in the simulated driver's folder, where the plugin would take it for the driver's own.
  fake_jit_compiler = shared_module(
    'nvidia-ptxjitcompiler',
    'jit_compiler_fake.cc',
    name_suffix: 'so.1',
  )
  cuda_test = executable(
    'cuda_test',
    'assembler_test.cc',
    'block_shape_test.cc',
    'dispatcher_test.cc',
    'driver_test.cc',
    'jit_compiler_test.cc',
    'native/fault_sites_test.cc',
    'precedence_test.cc',
    'report/occupancy_test.cc',
    'report/report_test.cc',
    cpp_args: '-DDAVIT_CUDA_ROOT="@0@"'.format(cuda_root),
    link_with: [cuda_lib, test_paths_lib],
    dependencies: [cuda_deps, davit_dep, gtest_main_dep],
  )
  test('cuda', cuda_test, protocol: 'gtest', depends: [cuda_plugin, fake_jit_compiler], timeout: 120)

  # Through libdavit and the plugin, as a host would.
  gpu_test = executable(
    'gpu_test',
    'gpu_test.cc',
    cpp_args: '-DDAVIT_CUDA_ROOT="@0@"'.format(cuda_root),
    include_directories: root_include,
    dependencies: [davit_dep, abseil_dep, cuda_headers_dep, dl_dep, gtest_main_dep],
  )
  test('gpu', gpu_test, protocol: 'gtest', depends: cuda_plugin, timeout: 120)
endif
