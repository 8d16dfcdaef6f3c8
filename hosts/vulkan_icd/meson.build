# `davit exec` looks here, from libdavit. The system's loader looks here only when told to.
vulkan_icd_subdir = 'vulkan_icd'
vulkan_icd_install_dir = plugin_install_dir / vulkan_icd_subdir
vulkan_icd_args = front_end_is_new ? ['-DDAVIT_NEW_SPIRV_TOOLS'] : []

# The loader may unload a driver between instances, while libdavit's threads still point into it.
vulkan_icd = shared_library(
  'davit_icd',
  'device/descriptor_pool.cc',
  'device/descriptors.cc',
  'device/device.cc',
  'device/layouts.cc',
  'device/memory.cc',
  'device/pipeline.cc',
  'device/pipeline_cache.cc',
  'device/raw_module.cc',
  'device/spirv_edits.cc',
  'device/spirv_repairs.cc',
  'entry_points.cc',
  'failure.cc',
  'graphics/placeholders.cc',
  'graphics/refusal.cc',
  'instance/feature_structures.cc',
  'instance/instance.cc',
  'instance/matrices.cc',
  'instance/offer.cc',
  'instance/physical_device.cc',
  'instance/properties.cc',
  'work/command_buffer.cc',
  'work/command_stream.cc',
  'work/compute_commands.cc',
  'work/compute_state.cc',
  'work/finding_log.cc',
  'work/gauge.cc',
  'work/query.cc',
  'work/queue.cc',
  'work/replay_cache.cc',
  'work/runner.cc',
  'work/submit.cc',
  'work/sync.cc',
  'work/transfer_commands.cc',
  cpp_args: ['-DVK_NO_PROTOTYPES', vulkan_icd_args],
  dependencies: [davit_dep, host_code_dep, spirv_headers_dep, vulkan_headers_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  install: true,
  install_dir: vulkan_icd_install_dir,
  install_rpath: '$ORIGIN/../..',
  kwargs: hidden,
)

if build_tests and build_null
  subdir('instance')
endif

configure_file(input: 'davit_icd.json', output: 'davit_icd.json', copy: true)
install_data('davit_icd.json', install_dir: vulkan_icd_install_dir, install_tag: 'runtime')
run_command('ln', '-srT', meson.current_build_dir(), plugin_build_dir / vulkan_icd_subdir, check: true)

vulkan_icd_manifest = meson.current_build_dir() / 'davit_icd.json'
vulkan_icd_env = {'VK_DRIVER_FILES': vulkan_icd_manifest, 'VK_ICD_FILENAMES': vulkan_icd_manifest}

if build_tests and build_tools and build_null
  subdir('programs')
endif
if build_tests and build_null
  subdir('tests')
endif
