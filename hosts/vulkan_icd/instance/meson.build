test('vulkan driver registry', find_program('python3'), args: files('../registry_test.py'))
test(
  'vulkan driver instance',
  executable(
    'vulkan_instance_test',
    'feature_structures.cc',
    'instance_test.cc',
    'offer.cc',
    'offer_test.cc',
    cpp_args: [vulkan_icd_args, build_cuda ? '-DDAVIT_SIMULATED_CUDA' : []],
    dependencies: [davit_dep, gtest_main_dep, vulkan_headers_dep],
    link_with: vulkan_icd,
    include_directories: root_include,
    implicit_include_directories: false,
  ),
  env: build_cuda ? {'LD_LIBRARY_PATH': fs.parent(cuda_simulator.full_path())} : {},
  depends: [plugins, build_cuda ? cuda_simulator : []],
  protocol: 'gtest',
)
if build_tools
  test(
    'command-line exec',
    test_python,
    args: [pytest_args, exec_tests],
    env: test_environment,
    depends: [davit_command, plugins, vulkan_icd],
    timeout: 300,
  )
endif
