project(
  'davit',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: [
    'b_ndebug=if-release',
    'buildtype=release',
    'c_std=c11',
    'cpp_std=c++20',
    'warning_level=2',
    'werror=false',
  ],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

# What the code needs, whatever a parent project or the command line chose for everything.
if not get_option('cpp_std').contains('++2')
  add_project_arguments('--std=c++20', language: 'cpp')  # Meson warns of the usual spelling.
endif
if get_option('cpp_eh') == 'none'
  add_project_arguments('-fexceptions', language: 'cpp')
endif
if not get_option('cpp_rtti')
  add_project_arguments('-frtti', language: 'cpp')
endif
if get_option('warning_level') in ['3', 'everything']
  add_project_arguments('-Wno-error', language: ['c', 'cpp'])  # It uses GNU extensions.
endif
assert(get_option('b_staticpic'), 'Davit links archives into shared libraries: set -Db_staticpic=true.')

# Results are promised bit for bit, so the host compiler may not fuse a multiply and an add.
add_project_arguments('-ffp-contract=off', '-Wshadow', language: ['c', 'cpp'])
add_project_arguments(
  cpp.get_supported_arguments('-Wthread-safety', '-Wno-missing-field-initializers'),
  language: 'cpp',
)
# When it optimises, GCC raises these falsely inside absl::InlinedVector and std::string.
if cpp.get_id() == 'gcc'
  add_project_arguments('-Wno-maybe-uninitialized', '-Wno-restrict', language: 'cpp')
endif
# GCC takes each source of a unity build for a header, and warns of its anonymous namespaces.
if get_option('unity') != 'off'
  add_project_arguments(cpp.get_supported_arguments('-Wno-subobject-linkage'), language: 'cpp')
endif

add_project_arguments(get_option('project_cpp_args'), language: 'cpp')

# The disk cache tells builds apart by it.
add_project_link_arguments('-Wl,--build-id=sha1', language: 'cpp')

# No test touches the user's cache. Those that need one name a folder of their own.
add_test_setup('isolated', env: {'DAVIT_CACHE_DIR': 'off'}, is_default: not meson.is_subproject())

subdir('dependencies')

root_include = include_directories('.')
abi_dep = declare_dependency(include_directories: include_directories('driver_api/include'))
hidden = {'gnu_symbol_visibility': 'inlineshidden'}

# The install_rpath of a program in bindir. It is relative, so an installed tree can be moved.
up_from_bindir = []
foreach level : get_option('bindir').split('/')
  up_from_bindir += '..'
endforeach
program_rpath = '$ORIGIN' / '/'.join(up_from_bindir) / get_option('libdir')
# The same, for one that uses spirv_tools_dep.
spirv_program_rpath = program_rpath + (front_end_is_new ? ':' + program_rpath / front_end_subdir : '')

subdir('base')
subdir('compiler')
subdir('native')
subdir('driver_api')
subdir('backends')
if build_tests and json_dep.found()
  subdir('driver_api/trace')
endif
if build_examples
  subdir('examples')
endif
if build_conformance
  subdir('conformance')
endif
if build_tools
  subdir('tools')
endif
if build_vulkan_icd
  subdir('hosts/vulkan_icd')
endif
if not get_option('wheel')
  subdir('packaging')
endif
if build_python
  subdir('hosts/python')
endif
# Last, since these run the command and the Python package too.
if build_tests and build_tools and build_remote and build_null
  subdir('backends/remote/tests')
  grpc_cpp_plugin = find_program('grpc_cpp_plugin', native: true, required: false)
  if grpc_cpp_plugin.found()
    subdir('backends/remote/bench')
  endif
endif
