# The first Python on the path is often one without the system's packages.
test_python = disabler()
foreach name : ['python3', '/usr/bin/python3']
  candidate = find_program(name, required: false)
  if is_disabler(test_python) and candidate.found()
    if run_command(candidate, '-c', 'import numpy, pytest', check: false).returncode() == 0
      test_python = candidate
    endif
  endif
endforeach
summary(
  'pytest and NumPy, to test the command',
  not is_disabler(test_python),
  section: 'Dependencies',
  bool_yn: true,
)

test_environment = {
  'DAVIT_TEST_COMMAND': davit_command.full_path(),
  'DAVIT_TEST_KERNELS': meson.project_source_root() / 'examples',
  'PYTHONDONTWRITEBYTECODE': '1',
}
if build_examples
  test_environment += {'DAVIT_TEST_HOSTS': meson.project_build_root() / 'examples'}
endif
# A sanitizer would report the driver's own leaks and races.
if build_vulkan and get_option('b_sanitize') == 'none'
  test_environment += {'DAVIT_TEST_LAVAPIPE': lavapipe_manifest}
endif
pytest_args = ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider']
# It needs the Vulkan driver, whose build runs it.
exec_tests = meson.current_source_dir() / 'test_exec.py'
test(
  'command-line',
  test_python,
  args: [pytest_args, '--ignore=' + exec_tests, meson.current_source_dir()],
  env: test_environment,
  depends: [davit_command, plugins, build_examples ? example_hosts : []],
  priority: 1,  # It is the longest, so it starts first.
  timeout: 900,
)
