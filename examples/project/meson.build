# meson setup build && ninja -C build && build/square
#
# It takes an installed Davit that pkg-config finds, or else builds the one in subprojects/davit.

project('square', 'c')

executable(
  'square',
  'square.c',
  dependencies: dependency('davit', version: '>=0.1', fallback: 'davit'),
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
