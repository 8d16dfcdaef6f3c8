python_core = package_python.extension_module(
  '_core',
  core_sources,
  # A launch makes many short calls into Python.
  cpp_args: cpp.get_supported_arguments('-fno-plt'),
  dependencies: [davit_dep, host_code_dep, nanobind_dep],
  include_directories: root_include,
  link_args: '-Wl,--gc-sections',
  install: true,
  install_rpath: python_rpath,
  subdir: 'davit',
  kwargs: hidden,
)

python_files = [
  '__init__.py',
  '_array.py',
  '_backend.py',
  '_caches.py',
  '_checker.py',
  '_choices.py',
  '_collector.py',
  '_commands.py',
  '_core.pyi',
  '_cuda.py',
  '_device.py',
  '_errors.py',
  '_infos.py',
  '_kernel.py',
  '_plan.py',
  '_producers.py',
  '_program.py',
  '_queue.py',
  '_recipe.py',
  '_reports.py',
  '_signature.py',
  '_stored.py',
  'py.typed',
  'ray.py',
]
package_python.install_sources(python_files, subdir: 'davit', pure: false)

# Links make the build folder a whole package, so it can be imported without being installed.
run_command('find', meson.current_build_dir(), '-maxdepth', '1', '-type', 'l', '-delete', check: true)
run_command('ln', '-sr', files(python_files), meson.current_build_dir(), check: true)
