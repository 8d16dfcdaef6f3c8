# A plugin is libdavit_NAME.so in the folder `davit` beside libdavit.
plugin_install_dir = get_option('libdir') / 'davit'
plugins = []

subdir('common')
if get_option('null').allowed()
  subdir('null')
endif
if build_cuda
  subdir('cuda')
endif
