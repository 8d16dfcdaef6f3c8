# The parts of abseil that Davit uses, as one static library with hidden symbols: strings, status,
# hash containers, synchronization and time, and what those need.
project(
  'abseil-cpp',
  'cpp',
  version: '20220623.1',
  license: 'Apache-2.0',
  # As Davit's, for a Meson that lets subprojects choose these.
  default_options: ['b_ndebug=if-release', 'buildtype=release'],
)

sources_by_folder = {
  'base': ['log_severity'],
  'base/internal': [
    'cycleclock',
    'low_level_alloc',
    'raw_logging',
    'spinlock',
    'spinlock_wait',
    'strerror',
    'sysinfo',
    'thread_identity',
    'throw_delegate',
    'unscaledcycleclock',
  ],
  'container/internal': [
    'hashtablez_sampler',
    'hashtablez_sampler_force_weak_definition',
    'raw_hash_set',
  ],
  'debugging': ['leak_check', 'stacktrace', 'symbolize'],
  'debugging/internal': ['address_is_readable', 'demangle', 'elf_mem_image', 'vdso_support'],
  'hash/internal': ['city', 'hash', 'low_level_hash'],
  'numeric': ['int128'],
  'profiling/internal': ['exponential_biased'],
  'status': ['status', 'status_payload_printer', 'statusor'],
  'strings': [
    'ascii',
    'charconv',
    'cord',
    'cord_analysis',
    'escaping',
    'match',
    'numbers',
    'str_cat',
    'str_replace',
    'str_split',
    'substitute',
  ],
  'strings/internal': [
    'charconv_bigint',
    'charconv_parse',
    'cord_internal',
    'cord_rep_btree',
    'cord_rep_btree_navigator',
    'cord_rep_btree_reader',
    'cord_rep_consume',
    'cord_rep_crc',
    'cord_rep_ring',
    'cordz_functions',
    'cordz_handle',
    'cordz_info',
    'escaping',
    'memutil',
    'ostringstream',
    'utf8',
  ],
  'strings/internal/str_format': [
    'arg',
    'bind',
    'extension',
    'float_conversion',
    'output',
    'parser',
  ],
  'synchronization': ['barrier', 'blocking_counter', 'mutex', 'notification'],
  'synchronization/internal': ['create_thread_identity', 'graphcycles', 'per_thread_sem', 'waiter'],
  'time': ['civil_time', 'clock', 'duration', 'format', 'time'],
  'time/internal/cctz/src': [
    'civil_time_detail',
    'time_zone_fixed',
    'time_zone_format',
    'time_zone_if',
    'time_zone_impl',
    'time_zone_info',
    'time_zone_libc',
    'time_zone_lookup',
    'time_zone_posix',
    'zone_info_source',
  ],
}

# Most of the time goes into parsing headers, so the sources are compiled as three units, apart from
# the files whose private names clash with another's.
unit_of_component = {'status': 'strings', 'strings': 'strings', 'time': 'time'}
compiled_alone = [
  'strings/internal/charconv_parse',
  'time/format',
  'time/internal/cctz/src/time_zone_posix',
]

sources = []
units = {}
foreach folder, names : sources_by_folder
  unit = unit_of_component.get(folder.split('/')[0], 'core')
  foreach name : names
    path = 'absl' / folder / name + '.cc'
    if folder / name in compiled_alone
      sources += path
    else
      units += {unit: units.get(unit, []) + f'#include "@path@"'}
    endif
  endforeach
endforeach
foreach unit, includes : units
  sources += configure_file(
    input: 'unit.cc.in',
    output: unit + '.cc',
    configuration: {'INCLUDES': '\n'.join(includes)},
  )
endforeach

include = include_directories('.', is_system: true)
threads_dep = dependency('threads')
library = static_library(
  'absl',
  sources,
  include_directories: include,
  implicit_include_directories: false,
  dependencies: threads_dep,
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
  # Abseil's types follow the language's settings, so they are Davit's, not a parent project's.
  override_options: [
    'cpp_eh=default',
    'cpp_rtti=true',
    'cpp_std=c++20',
    'unity=off',
    'warning_level=0',
    'werror=false',
  ],
)
abseil_dep = declare_dependency(
  link_with: library,
  include_directories: include,
  dependencies: threads_dep,
)
