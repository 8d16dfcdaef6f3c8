common_lib = static_library(
  'davit_backend_common',
  'keep_alive.cc',
  dependencies: compiler_dep,
  kwargs: hidden,
)
common_dep = declare_dependency(link_with: common_lib, dependencies: compiler_dep)

# For the shared_module of a plugin. It exports one symbol, so it loads beside a host's own copy of
# any dependency. It is never unloaded, because errors, tables and threads point into it.
plugin_map = meson.current_source_dir() / 'plugin.map'
plugin_kwargs = hidden + {
  'link_args': [
    '-Wl,--version-script=' + plugin_map,
    '-Wl,--no-undefined',
    '-Wl,-z,nodelete',
  ],
  'link_depends': plugin_map,
  'install': true,
  'install_dir': plugin_install_dir,
}
