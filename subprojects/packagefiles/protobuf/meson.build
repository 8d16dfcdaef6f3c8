# Protobuf's lite run time, as a static library with hidden symbols.
project(
  'protobuf',
  'cpp',
  version: '3.21.12',
  license: 'BSD-3-Clause',
  # As Davit's, for a Meson that lets subprojects choose these.
  default_options: ['b_ndebug=if-release', 'buildtype=release'],
)

# What generated code needs, as one unit, since most of the time goes into parsing headers.
includes = []
foreach name : [
  'arena',
  'arenastring',
  'extension_set',
  'generated_enum_util',
  'generated_message_util',
  'implicit_weak_message',
  'io/coded_stream',
  'io/zero_copy_stream',
  'io/zero_copy_stream_impl',
  'io/zero_copy_stream_impl_lite',
  'map',
  'message_lite',
  'parse_context',
  'repeated_field',
  'repeated_ptr_field',
  'stubs/common',
  'stubs/int128',
  'stubs/status',
  'stubs/stringpiece',
  'stubs/stringprintf',
  'stubs/structurally_valid',
  'stubs/strutil',
  'wire_format_lite',
]
  includes += f'#include "google/protobuf/@name@.cc"'
endforeach
unit = configure_file(
  input: 'unit.cc.in',
  output: 'lite.cc',
  configuration: {'INCLUDES': '\n'.join(includes)},
)

include = include_directories('src', is_system: true)
threads_dep = dependency('threads')
library = static_library(
  'protobuf-lite',
  unit,
  cpp_args: ['-ffunction-sections', '-w'],
  include_directories: include,
  implicit_include_directories: false,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  override_options: ['cpp_eh=default', 'cpp_rtti=true', 'cpp_std=c++20', 'unity=off'],
)
protobuf_dep = declare_dependency(
  link_with: library,
  include_directories: include,
  dependencies: threads_dep,
)
notice = files('LICENSE')
