project('gtest', 'cpp', version: '1.12.1', license: 'BSD-3-Clause')

include = include_directories('googletest/include', 'googlemock/include', is_system: true)
threads_dep = dependency('threads')
settings = {
  'include_directories': [include, include_directories('googletest', 'googlemock')],
  'dependencies': threads_dep,
  'build_by_default': false,
  'override_options': ['unity=off', 'warning_level=0', 'werror=false'],
}

gmock_dep = declare_dependency(
  link_with: static_library(
    'gmock',
    'googletest/src/gtest-all.cc',
    'googlemock/src/gmock-all.cc',
    kwargs: settings,
  ),
  include_directories: include,
  dependencies: threads_dep,
)
gmock_main_dep = declare_dependency(
  link_with: static_library('gmock_main', 'googlemock/src/gmock_main.cc', kwargs: settings),
  dependencies: gmock_dep,
)
meson.override_dependency('gmock', gmock_dep)
meson.override_dependency('gmock_main', gmock_main_dep)
