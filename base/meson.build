base_lib = static_library(
  'davit_base',
  'abi_bridge.cc',
  'build_id.cc',
  'check_finding.cc',
  'disk/entry.cc',
  'disk/file.cc',
  'disk/folder.cc',
  'disk/store.cc',
  'fingerprint.cc',
  'tensor_core.cc',
  'thread.cc',
  'thread_pool.cc',
  dependencies: [abi_dep, abseil_dep, threads_dep, xxhash_dep],
  include_directories: root_include,
  kwargs: hidden,
)
base_dep = declare_dependency(
  link_with: base_lib,
  dependencies: [abi_dep, abseil_dep, threads_dep],
  include_directories: root_include,
)
