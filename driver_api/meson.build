install_subdir('include/davit', install_dir: get_option('includedir'))

# Apart, so that nothing else in libdavit sees the Toolkit's headers.
nvtx_lib = static_library(
  'davit_nvtx',
  'trace/nvtx.cc',
  dependencies: [dl_dep, nvtx_dep],
  include_directories: root_include,
  kwargs: hidden,
)

# From a host's bytes to a checked kernel and its plan.
program_sources = files(
  'descriptor.cc',
  'frontend/assembly.cc',
  'frontend/cuda/compile.cc',
  'frontend/cuda/declarations.cc',
  'frontend/cuda/finish.cc',
  'frontend/cuda/headers.cc',
  'frontend/cuda/includes.cc',
  'frontend/cuda/load.cc',
  'frontend/cuda/log.cc',
  'frontend/cuda/nvrtc.cc',
  'frontend/cuda/options.cc',
  'frontend/cuda/package.cc',
  'frontend/cuda/probes.cc',
  'frontend/cuda/reflection.cc',
  'frontend/cuda/symbols.cc',
  'frontend/cuda/types.cc',
  'frontend/deep_stack.cc',
  'frontend/glslang.cc',
  'frontend/glslang_log.cc',
  'frontend/hlsl.cc',
  'frontend/hlsl_parameters.cc',
  'frontend/language.cc',
  'frontend/macro_limits.cc',
  'frontend/native_cache.cc',
  'frontend/native_code.cc',
  'frontend/native_entry.cc',
  'frontend/program.cc',
  'frontend/quoted_files.cc',
  'frontend/scanner.cc',
  'frontend/source.cc',
  'frontend/source_file.cc',
  'frontend/source_limits.cc',
  'frontend/spirv_binary.cc',
  'frontend/spirv_limits.cc',
  'frontend/stored.cc',
  'frontend/translation_cache.cc',
  'frontend/validated.cc',
  'plans/draft.cc',
  'plans/kernel.cc',
  'plans/native_kernel.cc',
  'plans/native_planner.cc',
  'plans/native_values.cc',
  'plans/plan.cc',
  'plans/planner.cc',
)

driver_lib = static_library(
  'davit_driver',
  program_sources,
  'json_string.cc',
  'layer/backend_calls.cc',
  'layer/background.cc',
  'layer/batch.cc',
  'layer/buffer_calls.cc',
  'layer/check_request.cc',
  'layer/checked_pipeline.cc',
  'layer/commands.cc',
  'layer/device_calls.cc',
  'layer/dispatch_fallback.cc',
  'layer/findings.cc',
  'layer/handles.cc',
  'layer/imports.cc',
  'layer/launch.cc',
  'layer/list.cc',
  'layer/list_calls.cc',
  'layer/lone_dispatch.cc',
  'layer/native_pipeline.cc',
  'layer/notifier.cc',
  'layer/objects.cc',
  'layer/pipeline_calls.cc',
  'layer/queue_calls.cc',
  'layer/report_call.cc',
  'layer/rounds.cc',
  'layer/task_calls.cc',
  'layer/task_queue.cc',
  'layer/translation.cc',
  'layer/variable_call.cc',
  'loader/library.cc',
  'loader/request.cc',
  'loader/search.cc',
  'trace/device_clock.cc',
  'trace/event.cc',
  'trace/file.cc',
  'trace/queue_track.cc',
  'trace/span.cc',
  'trace/work.cc',
  dependencies: [
    compiler_dep,
    dl_dep,
    glslang_dep,
    host_code_dep,
    native_dep,
    spirv_headers_dep,
    spirv_tools_dep,
  ],
  link_with: nvtx_lib,
  kwargs: hidden,
)

# It exports C alone, so it loads beside a host's own copy of any dependency. It is never unloaded,
# because errors and threads' storage point into it.
libdavit = shared_library(
  'davit',
  'davit.cc',
  'davit_cache.cc',
  cpp_args: '-DDAVIT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: base_dep,
  link_with: driver_lib,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'libdavit.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'libdavit.map',
  soversion: 1,  # DAVIT_ABI_MAJOR.
  install: true,
  install_rpath: front_end_is_new ? '$ORIGIN' / front_end_subdir : '',
  kwargs: hidden,
)
davit_dep = declare_dependency(link_with: libdavit, dependencies: [abi_dep, threads_dep])

# Where the build tree's libdavit looks for plugins.
plugin_build_dir = meson.current_build_dir() / 'davit'

if build_tests
  subdir('testing')
endif
