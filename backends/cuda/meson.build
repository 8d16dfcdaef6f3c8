subdir('ptx')

cuda_deps = [common_dep, ptx_dep, cuda_headers_dep, dl_dep]
cuda_lib = static_library(
  'davit_cuda_runtime',
  'assembler.cc',
  'backend.cc',
  'block_pool.cc',
  'clock.cc',
  'context.cc',
  'device.cc',
  'driver.cc',
  'executable.cc',
  'function.cc',
  'lane.cc',
  'launch_log.cc',
  'memory.cc',
  'properties.cc',
  'queue.cc',
  'staging.cc',
  'stream.cc',
  'timeline.cc',
  'toolkit.cc',
  dependencies: cuda_deps,
  kwargs: hidden,
)
