# The package finds libdavit by a relative path, so an installed tree can be moved.
python_rpath = '$ORIGIN' / run_command(
  package_python,
  '-c',
  'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
  get_option('prefix') / library_dir,
  get_option('prefix') / package_python.get_install_dir(pure: false, subdir: 'davit'),
  check: true,
).stdout().strip()

subdir('src')
subdir('davit')
if build_tests and build_null
  subdir('tests')
endif
