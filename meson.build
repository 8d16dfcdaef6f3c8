project(
  'davit',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['buildtype=release', 'c_std=c11', 'cpp_std=c++20', 'warning_level=2'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')

# Results are promised bit for bit, so the host compiler may not fuse a multiply and an add.
add_project_arguments('-ffp-contract=off', '-Wshadow', language: ['c', 'cpp'])
add_project_arguments(
  cpp.get_supported_arguments('-Wthread-safety', '-Wno-missing-field-initializers'),
  language: 'cpp',
)

subdir('dependencies')

root_include = include_directories('.')
abi_dep = declare_dependency(include_directories: include_directories('driver_api/include'))
hidden = {'gnu_symbol_visibility': 'inlineshidden'}

subdir('base')
subdir('compiler')
subdir('driver_api')
subdir('backends')
subdir('examples')
subdir('conformance')
subdir('tools')
