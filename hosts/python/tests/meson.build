can_test_python = run_command(package_python, '-c', 'import numpy, pytest', check: false).returncode() == 0
summary('pytest and NumPy, to test the package', can_test_python, section: 'Dependencies', bool_yn: true)

python_test_environment = {
  'DAVIT_BACKEND': 'null',
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': fs.parent(meson.current_build_dir()),
}
# Python itself has no sanitizer's run time, so it cannot load a module that needs one.
if can_test_python and get_option('b_sanitize') == 'none'
  test(
    'python',
    package_python,
    args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir()],
    env: python_test_environment,
    depends: [plugins, python_core],
    timeout: 300,
  )
  if is_variable('cuda_simulator_dep')
    simulator_control = shared_module(
      'simulator_control',
      'simulator_control.cc',
      dependencies: [cuda_simulator_dep, davit_dep.partial_dependency(includes: true)],
      kwargs: hidden,
    )
    test(
      'python on the simulated driver',
      package_python,
      args: ['-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_streams.py')],
      env: python_test_environment + {
        'DAVIT_CACHE_DIR': 'off',
        'DAVIT_SIMULATOR_CONTROL': simulator_control.full_path(),
      },
      depends: [plugins, python_core, simulator_control],
      timeout: 300,
    )
  endif
endif
