# How other builds find Davit: pkg-config, CMake, and a parent Meson project.

# The installed files name each folder from libdir, so that the tree can be moved.
package = configuration_data({'version': meson.project_version()})
libdir_levels = (get_option('prefix') / get_option('libdir')).split('/')
foreach name : ['bindir', 'includedir', 'prefix']
  levels = (get_option('prefix') / get_option(name)).split('/')
  steps = []
  shared_levels = 0
  foreach level : libdir_levels
    if steps.length() == 0 and levels.get(shared_levels, '/') == level
      shared_levels += 1
    elif level not in ['', '.']
      steps += '..'
    endif
  endforeach
  foreach index : range(shared_levels, levels.length())
    steps += levels[index]
  endforeach
  package.set(name, '/'.join(steps))
endforeach
package.set('library', fs.name(libdavit.full_path()))
package.set('pointer_bytes', cpp.sizeof('void*'))

foreach file, folder : {
  'davit.pc': 'pkgconfig',
  'davit-config.cmake': 'cmake/davit',
  'davit-config-version.cmake': 'cmake/davit',
}
  configure_file(
    input: file + '.in',
    output: file,
    configuration: package,
    format: 'cmake@',
    install_dir: get_option('libdir') / folder,
    install_tag: 'devel',
  )
endforeach

# Nothing links to a plugin, so without this a parent that builds one program would have none.
plugins_built = custom_target(
  output: 'plugins.stamp',
  command: ['touch', '@OUTPUT@'],
  depends: [plugins, build_vulkan_icd ? vulkan_icd : []],
)
meson.override_dependency(
  'davit',
  declare_dependency(
    dependencies: davit_dep,
    sources: plugins_built,
    variables: {'plugindir': get_option('prefix') / plugin_install_dir},
  ),
)
if meson.is_subproject() and build_tools
  meson.override_find_program('davit', davit_command)
endif
if meson.is_subproject() and build_conformance
  meson.override_find_program('davit-conformance', conformance)
endif
