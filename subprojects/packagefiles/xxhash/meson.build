# The header alone: Davit includes it with XXH_INLINE_ALL.
project('xxhash', version: '0.8.1', license: 'BSD-2-Clause')

meson.override_dependency(
  'libxxhash',
  declare_dependency(include_directories: include_directories('.', is_system: true)),
)
