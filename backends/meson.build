# A plugin is libdavit_NAME.so in the folder `davit` beside libdavit.
plugin_install_dir = library_dir / 'davit'
plugins = []
beside_plugins = []  # What else is installed in that folder.

subdir('common')
if get_option('null').allowed()
  subdir('null')
endif
if build_cuda
  subdir('cuda')
endif
if build_vulkan
  subdir('vulkan')
endif
if build_remote
  subdir('remote')
endif

# Relative links give the build tree the same layout, so its programs run without being installed.
run_command('rm', '-rf', plugin_build_dir, check: true)
run_command('mkdir', '-p', plugin_build_dir, check: true)
foreach part : plugins + beside_plugins
  run_command('ln', '-sr', part.full_path(), plugin_build_dir, check: true)
endforeach
