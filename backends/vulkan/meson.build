# Nothing here may depend on the compiler: see independence_test.py.
vulkan_deps = [
  plugin_dep,
  dl_dep,
  spirv_headers_dep,
  vulkan_headers_dep,
  declare_dependency(compile_args: ['-DVK_NO_PROTOTYPES', '-DSPV_ENABLE_UTILITY_CODE']),
]

vulkan_lib = static_library(
  'davit_vulkan_runtime',
  'backend.cc',
  'block_pool.cc',
  'context.cc',
  'device.cc',
  'driver.cc',
  'encoder.cc',
  'executable.cc',
  'features.cc',
  'free_ranges.cc',
  'grid_guard.cc',
  'hazards.cc',
  'host_dispatch.cc',
  'layout.cc',
  'list.cc',
  'matrices.cc',
  'memory.cc',
  'module.cc',
  'older_spirv.cc',
  'properties.cc',
  'queue.cc',
  'reconvergence.cc',
  'recording.cc',
  'requirements.cc',
  'staging.cc',
  'timeline.cc',
  'type_sizes.cc',
  dependencies: [vulkan_deps, host_code_dep],
  # Or memory.h and features.h would hide the C library's.
  implicit_include_directories: false,
  kwargs: hidden,
)

vulkan_plugin = shared_module(
  'davit_vulkan',
  'plugin.cc',
  link_with: vulkan_lib,
  dependencies: vulkan_deps,
  implicit_include_directories: false,
  kwargs: plugin_kwargs,
)
plugins += vulkan_plugin

if build_tests
  vulkan_python = find_program('python3')
  on_lavapipe = files('on_lavapipe.py')
  test(
    'vulkan independence',
    vulkan_python,
    args: [files('independence_test.py'), find_program('nm').full_path(), vulkan_plugin],
  )

  vulkan_test = executable(
    'vulkan_test',
    'device_test.cc',
    'older_spirv_test.cc',
    'parts_test.cc',
    'reconvergence_test.cc',
    link_with: vulkan_lib,
    dependencies: [vulkan_deps, davit_dep, spirv_tools_dep, gtest_main_dep],
    implicit_include_directories: false,
  )
  test('vulkan', vulkan_test, args: '--gtest_filter=-OnDevice*', protocol: 'gtest')
  test(
    'vulkan device',
    vulkan_python,
    args: [on_lavapipe, vulkan_test, '--gtest_filter=OnDevice*'],
    env: vulkan_test_env,
    depends: vulkan_plugin,
    timeout: 300,
  )
endif
