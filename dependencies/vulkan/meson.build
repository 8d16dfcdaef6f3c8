# Sets vulkan_headers_dep, and for tests:
#   lavapipe_manifest, vulkan_layer_folder   paths, or '' for what is missing
#   vulkan_test_env                          makes lavapipe the only driver, and lets the loader find
#                                            the validation layers
# Debian 12's lavapipe is too old to judge results by, so it is never taken.

has_vulkan_headers = true
# Headers alone, never the loader. Only a request brings in the wrap.
if 'vulkan-headers' in get_option('force_fallback_for')
  vulkan_headers_dep = subproject('vulkan-headers').get_variable('vulkan_headers_dep')
  vulkan_headers_summary = 'the wrap'
elif 'vulkan-headers' in conda
  vulkan_headers_dep = declare_dependency(
    include_directories: include_directories('../../.cache/conda/vulkan-headers/include', is_system: true),
  )
  vulkan_headers_summary = 'conda-forge\'s ' + conda_packages['vulkan-headers']
else
  system_vulkan = dependency('vulkan', required: false, method: 'pkg-config')
  vulkan_headers_dep = system_vulkan.partial_dependency(includes: true, compile_args: true)
  has_vulkan_headers = system_vulkan.found() and system_vulkan.version().version_compare('>=1.3.239')
  vulkan_headers_summary = system_vulkan.found() ? 'the system\'s ' + system_vulkan.version() : false
endif

lavapipe_manifest = 'lavapipe' in conda ? conda['lavapipe'] / 'lib/manifest.json' : ''
vulkan_layer_folder = conda.get('layers', '')

vulkan_test_env = {'MESA_SHADER_CACHE_DISABLE': 'true'}
if lavapipe_manifest != ''
  vulkan_test_env += {'VK_DRIVER_FILES': lavapipe_manifest, 'VK_ICD_FILENAMES': lavapipe_manifest}
endif
if vulkan_layer_folder != ''
  vulkan_test_env += {'VK_LAYER_PATH': vulkan_layer_folder}
endif
