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
  'ptx_header.cc',
  'schedule.cc',
  'streams.cc',
  dependencies: [cuda_headers_dep, threads_dep],
  include_directories: root_include,
  link_args: '-Wl,-z,nodelete',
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
  dependencies: [cuda_simulator_dep, davit_dep, gtest_main_dep],
)
test('simulated', simulated_test, protocol: 'gtest', depends: cuda_plugin, timeout: 120)
