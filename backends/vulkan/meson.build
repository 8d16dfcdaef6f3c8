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
  'memory.cc',
  'module.cc',
  'properties.cc',
  'queue.cc',
  'recording.cc',
  'requirements.cc',
  'staging.cc',
  'timeline.cc',
  dependencies: vulkan_deps,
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
