shim_plugin = shared_module('davit_shim', 'shim_plugin.c', dependencies: abi_dep)
# The tests' own copy, since the examples may be turned off.
tested_plugin = shared_module(
  'davit_tested_example',
  meson.project_source_root() / 'examples' / 'plugin' / 'plugin.c',
  dependencies: [abi_dep, threads_dep],
)
c_headers_lib = static_library(
  'davit_c_headers',
  'c_headers.c',
  c_args: '-pedantic-errors',
  dependencies: abi_dep,
)

nvtx_recorder = []
nvtx_recorder_path = ''
if nvtx_dep.found()
  nvtx_recorder = shared_module('davit_nvtx_recorder', 'nvtx_recorder.c', dependencies: nvtx_dep)
  nvtx_recorder_path = nvtx_recorder.full_path()
endif

test_paths_lib = static_library(
  'davit_test_paths',
  'paths.cc',
  cpp_args: [
    '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
    '-DEXAMPLE_PLUGIN="@0@"'.format(tested_plugin.full_path()),
    '-DLIBDAVIT="@0@"'.format(libdavit.full_path()),
    '-DNVTX_RECORDER="@0@"'.format(nvtx_recorder_path),
    '-DSHIM_PLUGIN="@0@"'.format(shim_plugin.full_path()),
    '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  ],
  include_directories: root_include,
)

driver_api_test = executable(
  'driver_api_test',
  '../abi_test.cc',
  '../arguments_test.cc',
  '../frontend/cuda/cuda_test.cc',
  '../frontend/frontend_test.cc',
  '../frontend/native_test.cc',
  '../frontend/quoted_files_test.cc',
  '../layer/background_test.cc',
  '../layer/findings_test.cc',
  '../layer/handles_test.cc',
  '../layer/layer_test.cc',
  '../layer/list_test.cc',
  '../layer/lone_dispatch_test.cc',
  '../layer/native_pipeline_test.cc',
  '../loader/loader_test.cc',
  '../plans/native_plans_test.cc',
  '../plans/plans_test.cc',
  json_dep.found() ? '../trace/trace_test.cc' : [],
  'fixture.cc',
  cpp_args: '-DHAS_NULL_BACKEND=@0@'.format(build_null),
  dependencies: [davit_dep, dl_dep, gtest_dep, gtest_main_dep, json_dep, native_dep],
  include_directories: root_include,
  link_depends: [nvtx_recorder, shim_plugin, tested_plugin],
  link_with: [c_headers_lib, driver_lib, test_paths_lib],
)
threaded_tests = 'Background.*:Handles.*:Imports.*'
test(
  'driver_api',
  driver_api_test,
  args: '--gtest_filter=-' + threaded_tests + ':Trace*',
  protocol: 'gtest',
  timeout: 120,
)
test(
  'driver_api_threads',
  driver_api_test,
  args: '--gtest_filter=' + threaded_tests,
  protocol: 'gtest',
  suite: 'threads',
)

nm = find_program('nm', required: false)
if nm.found()
  test('libdavit_exports', find_program('check_exports'), args: [nm.full_path(), libdavit])
endif
