# Reading native code. Both libdavit and the backends link it.
native_sources = files('demangle.cc', 'toolkit.cc')
native_tests = files('toolkit_test.cc')
subdir('binary')
subdir('ptx')

native_lib = static_library(
  'davit_native',
  native_sources,
  dependencies: [base_dep, compression_deps, dl_dep],
  kwargs: hidden,
)
native_dep = declare_dependency(link_with: native_lib, dependencies: [base_dep, dl_dep])
subdir('arithmetic')
subdir('executor')

if build_tests
  native_test = executable(
    'native_test',
    native_tests,
    cpp_args: '-DDAVIT_CUDA_ROOT="@0@"'.format(cuda_root),
    dependencies: [native_executor_dep, gtest_main_dep],
  )
  test('native', native_test, args: '--gtest_filter=-ExecutorThreads*', protocol: 'gtest')
  test(
    'native_threads',
    native_test,
    args: '--gtest_filter=ExecutorThreads*',
    protocol: 'gtest',
    suite: 'threads',
  )
endif
