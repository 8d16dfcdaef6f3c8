# Sets abseil_dep and abseil_origin. Abseil is linked statically wherever that can be done, so that
# libdavit and the plugins need nothing installed and load beside a host's own abseil.

abseil_mode = get_option('abseil')
system_abseil = dependency('absl_config', required: abseil_mode == 'shared', method: 'pkg-config')

# Debian 12's archives are not position-independent, which only a link can show.
abseil_archives_work = false
if abseil_mode != 'shared' and system_abseil.found()
  archive = system_abseil.get_variable(pkgconfig: 'libdir', default_value: '') / 'libabsl_base.a'
  abseil_archives_work = fs.exists(archive) and cpp.links(
    '',
    args: ['-shared', '-Wl,--whole-archive,' + archive + ',--no-whole-archive'],
    name: 'static abseil in a shared object',
  )
endif

# `auto` does not wait on a download while the system has an abseil that will do. Meson takes
# tarballs from the top project's cache alone.
abseil_source_is_here = (
  fs.exists(meson.global_source_root() / 'subprojects/packagecache' / abseil_release + '.tar.gz')
  or fs.exists(subprojects_folder / abseil_release)
)

if abseil_mode == 'shared'
  abseil_origin = 'shared'
elif force_fallback or 'davit-abseil' in get_option('force_fallback_for')
  abseil_origin = 'wrap'
elif abseil_archives_work
  abseil_origin = 'static'
elif abseil_mode == 'static' or abseil_source_is_here or not system_abseil.found()
  abseil_origin = 'wrap'
else
  abseil_origin = 'shared'
endif

if abseil_origin == 'wrap'
  # Under abseil's own name, a parent project's wrap would take its place.
  abseil_dep = subproject('davit-abseil').get_variable('abseil_dep')
else
  abseil_parts = []
  foreach part : [
    'cleanup',
    'flat_hash_map',
    'flat_hash_set',
    'inlined_vector',
    'statusor',
    'str_format',
    'strings',
    'synchronization',
    'time',
  ]
    abseil_parts += dependency(
      'absl_' + part,
      include_type: 'system',
      static: abseil_origin == 'static',
    )
  endforeach
  abseil_dep = declare_dependency(dependencies: abseil_parts)
endif
