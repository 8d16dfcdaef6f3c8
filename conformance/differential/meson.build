# Of Davit, it uses the public API alone.
differential_lib = static_library(
  'davit_differential',
  'amber_case.cc',
  'campaign.cc',
  'composer.cc',
  'expression_forms.cc',
  'generator.cc',
  'holes.cc',
  'job.cc',
  'kernel.cc',
  'profile.cc',
  'shrink.cc',
  'statement_forms.cc',
  'type.cc',
  'worker.cc',
  dependencies: [abi_dep, test_code_dep, threads_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  kwargs: hidden,
)

differential = executable(
  'davit-differential',
  'main.cc',
  link_with: differential_lib,
  dependencies: [davit_dep, test_code_dep, threads_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  install: true,
  install_rpath: program_rpath,
  kwargs: hidden,
)

if build_tests and 'davit_null' in plugin_named
  generator_test = executable(
    'generator_test',
    'generator_test.cc',
    link_with: differential_lib,
    dependencies: [conformance_dep, gtest_main_dep],
    implicit_include_directories: false,
  )
  test('differential generator', generator_test, protocol: 'gtest', kwargs: slow)
  test(
    'differential command',
    python,
    args: [files('command_test.py'), differential, conformance, plugin_named['davit_null'], faulty_plugin],
    kwargs: slow,
  )

  if 'davit_cuda' in plugin_named
    test(
      'differential cuda',
      run_if_present,
      args: ['device', 'cuda', differential, '--backend', 'cuda', '--count', '20'],
      kwargs: slow,
    )
  endif
  if 'davit_vulkan' in plugin_named and lavapipe_manifest != ''
    # A sanitizer makes each kernel several times slower.
    count = get_option('b_sanitize') == 'none' ? '20' : '4'
    test(
      'differential vulkan',
      differential,
      args: ['--backend', 'vulkan', '--count', count],
      env: vulkan_test_env,
      kwargs: slow,
    )
  endif
endif
