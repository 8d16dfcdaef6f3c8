subdir('executor')
subdir('checker')

null_lib = static_library(
  'davit_null_runtime',
  'backend.cc',
  'buffer.cc',
  'command_list.cc',
  'device.cc',
  'host_dispatch.cc',
  'ptx_executable.cc',
  'queue.cc',
  'residency.cc',
  'rounds.cc',
  'stored.cc',
  'stream.cc',
  'timeline.cc',
  checked_sources,
  link_with: [checker_lib, lowering_lib, common_lib],
  dependencies: [executor_dep, host_code_dep, native_executor_dep],
  kwargs: hidden,
)

null_plugin = shared_module(
  'davit_null',
  'plugin.cc',
  link_with: null_lib,
  dependencies: common_dep,
  kwargs: plugin_kwargs,
)
plugins += null_plugin

if build_tests
  null_test = executable(
    'null_test',
    'queue_test.cc',
    link_with: null_lib,
    dependencies: [common_dep, executor_dep, gtest_main_dep],
  )
  test('null', null_test, protocol: 'gtest', suite: 'threads')

  checker_test = executable(
    'checker_test',
    checker_test_sources,
    link_with: null_lib,
    dependencies: [common_dep, executor_dep, native_executor_dep, gtest_main_dep],
  )
  test('checker', checker_test, protocol: 'gtest', suite: 'threads', timeout: 120)

  # Through libdavit, which compiles GLSL.
  checked_spirv_test = executable(
    'checked_spirv_test',
    checked_spirv_test_sources,
    dependencies: [davit_dep, abseil_dep, gtest_main_dep],
    include_directories: root_include,
  )
  test('checked SPIR-V', checked_spirv_test, protocol: 'gtest', depends: null_plugin, timeout: 120)

  # On its own, because it forks and replaces operator new.
  compiling_test = executable(
    'compiling_test',
    'compiling_test.cc',
    dependencies: [davit_dep, abseil_dep, gtest_main_dep],
    include_directories: root_include,
  )
  test('compiling', compiling_test, protocol: 'gtest', depends: null_plugin, timeout: 180)
endif
