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
endif
