# It is never installed. Its only name is libcuda.so.1, as on a machine without the Toolkit.
cuda_simulator = shared_library(
  'cuda',
  'control.cc',
  'copies.cc',
  'devices.cc',
  'graphs.cc',
  'kernels.cc',
  'lookup.cc',
  'machine.cc',
  'memory.cc',
  'modules.cc',
  'program.cc',
  'schedule.cc',
  'streams.cc',
  dependencies: [cuda_headers_dep, host_code_dep, native_executor_dep, threads_dep],
  include_directories: root_include,
  link_args: ['-Wl,--exclude-libs,ALL', '-Wl,-z,nodelete'],
  name_suffix: 'so.1',
  kwargs: hidden,
)

# The plugin's dlopen finds the library that the program has loaded already. With the older tag, the
# program's search path goes before LD_LIBRARY_PATH, which may lead to a real driver.
cuda_simulator_dep = declare_dependency(
  dependencies: cuda_headers_dep,
  include_directories: root_include,
  link_args: '-Wl,--disable-new-dtags',
  link_with: cuda_simulator,
)

simulated_test = executable(
  'simulated_test',
  '../disk_cache_test.cc',
  'simulator_test.cc',
  'tests/batches_test.cc',
  'tests/economy_test.cc',
  'tests/endurance_test.cc',
  'tests/failures_test.cc',
  'tests/fixture.cc',
  'tests/lifetimes_test.cc',
  'tests/loading_test.cc',
  'tests/native_test.cc',
  'tests/overlap_test.cc',
  'tests/shapes_test.cc',
  'tests/sizes_test.cc',
  'tests/workload.cc',
  cpp_args: '-DDAVIT_OPTIMIZED=@0@'.format(get_option('optimization') in ['2', '3']),
  dependencies: [cuda_simulator_dep, davit_dep, dl_dep, gtest_main_dep],
)
foreach name, selection : {
  'simulated': ['-Workload/*:Backends/*:Shapes.*', []],
  'hot_shapes': ['Shapes.*', 'threads'],
  'failing_calls': ['Workload/*', []],
  'flat_memory': ['Backends/FlatMemory.*', []],
  'sixteen_threads': ['Backends/Threads.*', 'threads'],
}
  test(
    name,
    simulated_test,
    args: '--gtest_filter=' + selection[0],
    depends: plugins,
    protocol: 'gtest',
    suite: selection[1],
    timeout: 120,
  )
endforeach
