icd_python = find_program('python3')
is_optimized = get_option('optimization') in ['2', '3']
icd_leaks = meson.project_source_root() / 'backends/vulkan/lsan-suppressions.txt'
icd_on_null = vulkan_test_env + vulkan_icd_env + {
  'DAVIT_ICD_BACKEND': 'null',
  'VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC': 'true',
  'LSAN_OPTIONS': 'suppressions=\'@0@\''.format(icd_leaks),
}
icd_test = {'depends': [plugins, vulkan_icd], 'env': icd_on_null, 'timeout': 600}

replay_cache_test = executable(
  'replay_cache_test',
  '../work/command_stream.cc',
  '../work/replay_cache.cc',
  'replay_cache_test.cc',
  dependencies: [davit_dep, gtest_main_dep],
  include_directories: root_include,
  implicit_include_directories: false,
)
test('vulkan replay cache', replay_cache_test, depends: plugins, protocol: 'gtest')

vulkan_loader_dep = cpp.find_library('vulkan', required: false)
if vulkan_loader_dep.found()
  # It takes the loader's first device, so `davit exec` can run it on any backend.
  vulkan_api_test = executable(
    'vulkan_api_test',
    'api/command_buffers_test.cc',
    'api/constants_test.cc',
    'api/descriptors_test.cc',
    'api/dispatch_test.cc',
    'api/events_test.cc',
    'api/fences_test.cc',
    'api/fixture.cc',
    'api/instance.cc',
    'api/limits_test.cc',
    'api/loss_test.cc',
    'api/memory_test.cc',
    'api/pipelines_test.cc',
    'api/pools_test.cc',
    'api/queries_test.cc',
    'api/refusals_test.cc',
    'api/repairs_test.cc',
    'api/reuse_test.cc',
    'api/robustness_test.cc',
    'api/semaphores_test.cc',
    'api/shader_features_test.cc',
    'api/templates_test.cc',
    'api/threads_test.cc',
    'api/transfers_test.cc',
    dependencies: [davit_dep, gtest_main_dep, threads_dep, vulkan_headers_dep, vulkan_loader_dep],
    include_directories: root_include,
    implicit_include_directories: false,
  )
  api_test = icd_test + {'protocol': 'gtest'}
  test('vulkan api null', vulkan_api_test, args: '--gtest_filter=-Threads.*', kwargs: api_test)
  test(
    'vulkan api null threads',
    vulkan_api_test,
    args: '--gtest_filter=Threads.*',
    suite: 'threads',
    kwargs: api_test,
  )
  test(
    'vulkan api null checked',
    vulkan_api_test,
    args: is_optimized ? [] : '--gtest_filter=*Loss.*:Robust*:Events.*',
    kwargs: api_test + {'env': icd_on_null + {'DAVIT_ICD_CHECK': '1'}},
  )
  # This shows that the tests ask nothing of the driver that Vulkan does not.
  if lavapipe_manifest != '' and is_optimized
    test(
      'vulkan api lavapipe',
      vulkan_api_test,
      args: '--gtest_filter=-Davit*',
      env: vulkan_test_env,
      protocol: 'gtest',
      timeout: 600,
    )
  endif
  if build_cuda
    icd_on_cuda = icd_on_null + {'DAVIT_ICD_BACKEND': 'cuda'}
    test(
      'vulkan api simulated cuda',
      vulkan_api_test,
      args: '--gtest_filter=-*Loss.*:DavitReuse.*',
      kwargs: api_test + {
        'depends': [icd_test['depends'], cuda_simulator],
        'env': icd_on_cuda + {'LD_LIBRARY_PATH': fs.parent(cuda_simulator.full_path())},
      },
    )
    if build_conformance
      test(
        'vulkan api cuda',
        run_if_present,
        args: ['device', 'cuda', vulkan_api_test],
        kwargs: icd_test + {'env': icd_on_cuda},
      )
    endif
  endif

  glslang = find_program('glslangValidator', required: false)
  if build_tools and glslang.found()
    checked_shaders = []
    foreach name, source : {
      'divide': ['divide.comp', []],
      'mended': ['reverse.comp', '-DMENDED'],
      'racy': ['reverse.comp', []],
      'shift': ['shift.comp', []],
    }
      checked_shaders += custom_target(
        input: 'checked' / source[0],
        output: name + '.spv',
        command: [glslang, '--quiet', '-V', '-g', source[1], '@INPUT@', '-o', '@OUTPUT@'],
      )
    endforeach
    run_shaders = executable(
      'run-shaders',
      'checked/run_shaders.c',
      dependencies: [vulkan_headers_dep, vulkan_loader_dep],
    )
    test(
      'vulkan findings',
      icd_python,
      args: [files('checked/findings_test.py'), davit_command, run_shaders, checked_shaders],
      kwargs: icd_test,
    )
  endif
endif

# Davit's suite, through its vulkan backend, the validation layers and this driver, on null.
if build_conformance and build_vulkan and is_optimized
  through_driver = [conformance, '--backend', 'vulkan']
  test(
    'conformance vulkan driver',
    icd_python,
    args: [on_lavapipe, through_driver],
    kwargs: icd_test,
  )
  folder = shared_folder / 'amber'
  test(
    'conformance vulkan driver shared amber',
    icd_python,
    args: [on_lavapipe, '--needs', folder, '--no-skips', through_driver, folder],
    kwargs: icd_test,
  )
endif
