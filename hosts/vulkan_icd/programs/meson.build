# The programs have no sanitizer's run time, and their kernels take minutes without optimisation.
if get_option('optimization') not in ['2', '3'] or get_option('b_sanitize') != 'none'
  subdir_done()
endif

programs_environment = {
  'DAVIT_TEST_COMMAND': davit_command.full_path(),
  'DAVIT_TEST_GGML': conda.get('llama', ''),
  'DAVIT_TEST_LAVAPIPE': lavapipe_manifest,
  'PYTHONDONTWRITEBYTECODE': '1',
  'PYTHONPATH': meson.current_source_dir(),
}
# tools/setup installs ncnn for the Python that builds the package.
test(
  'programs on the Vulkan driver',
  build_python and fs.exists(venv_python) ? package_python : test_python,
  args: ['-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir() / 'tests'],
  env: programs_environment,
  depends: [davit_command, plugins, vulkan_icd],
  timeout: 300,
)
