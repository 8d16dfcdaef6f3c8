can_test_python = run_command(package_python, '-c', 'import numpy, pytest', check: false).returncode() == 0
summary('pytest and NumPy, to test the package', can_test_python, section: 'Dependencies', bool_yn: true)

python_test_environment = {
  'DAVIT_BACKEND': 'null',
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': fs.parent(meson.current_build_dir()),
}
pytest_args = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']
is_sanitized = get_option('b_sanitize') != 'none'

# Python has no sanitizer's run time, so ASan's is preloaded. Clang's holds UBSan's too.
if get_option('b_sanitize').contains('address')
  runtime = cpp.get_id() == 'clang' ? 'libclang_rt.asan-@0@.so'.format(host_machine.cpu_family()) : 'libasan.so'
  runtime = run_command(cpp.cmd_array(), '-print-file-name=' + runtime, check: true).stdout().strip()
  python_test_environment += {
    # Python frees little at exit. Tests that ask for too much memory expect an error.
    'ASAN_OPTIONS': 'detect_leaks=0:allocator_may_return_null=1',
    'LD_PRELOAD': runtime,
    'PYTHONMALLOC': 'malloc',
  }
  # pytest would swallow the report.
  pytest_args += '--capture=sys'
elif is_sanitized
  can_test_python = false
endif

if can_test_python
  test(
    'python',
    package_python,
    args: [pytest_args, '--ignore', meson.current_source_dir() / 'cluster', meson.current_source_dir()],
    env: python_test_environment,
    depends: [plugins, python_core],
    timeout: 300,
  )
endif

if can_test_python and not is_sanitized
  test(
    'python on ray',
    package_python,
    args: [pytest_args, meson.current_source_dir() / 'cluster'],
    env: python_test_environment,
    depends: [plugins, python_core],
    timeout: 300,
  )
endif

if can_test_python and is_variable('cuda_simulator_dep')
  simulator_control = shared_module(
    'simulator_control',
    'simulator_control.cc',
    dependencies: [cuda_simulator_dep, davit_dep.partial_dependency(includes: true)],
    kwargs: hidden,
  )
  test(
    'python on the simulated driver',
    package_python,
    args: [pytest_args, files('test_streams.py')],
    env: python_test_environment + {
      'DAVIT_CACHE_DIR': 'off',
      'DAVIT_SIMULATOR_CONTROL': simulator_control.full_path(),
    },
    depends: [plugins, python_core, simulator_control],
    timeout: 300,
  )
endif
