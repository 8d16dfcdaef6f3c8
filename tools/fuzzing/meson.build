amber_fuzzer = files('../../conformance/amber/script_fuzzer.cc')
binary_fuzzer = files('../../native/binary/binary_fuzzer.cc')
npy_fuzzer = files('../davit/data/npy_fuzzer.cc')
ptx_fuzzer = files('../../native/ptx/reader_fuzzer.cc')
# The cache's seeds come from the SPIR-V target, and that one's from the cases.
compiler_fuzzers = files(
  '../../backends/common/cache_fuzzer.cc',
  '../../driver_api/frontend/spirv_fuzzer.cc',
  '../../driver_api/frontend/spirv_mutator.cc',
)
compiler_fuzzers_dep = [executor_dep, ptx_dep, spirv_headers_dep, spirv_tools_dep]

if get_option('fuzzers')
  # Parts of larger libraries are compiled on their own, and the small readers are optimised.
  amber_fuzzer_lib = static_library(
    'davit_amber_fuzzer',
    amber_fuzzer,
    amber_reader_sources,
    cpp_args: '-O1',
    dependencies: abi_dep,
    include_directories: root_include,
  )
  binary_fuzzer_lib = static_library('davit_binary_fuzzer', binary_fuzzer, dependencies: native_dep)
  npy_fuzzer_lib = static_library(
    'davit_npy_fuzzer',
    npy_fuzzer,
    npy_sources,
    cpp_args: '-O1',
    dependencies: [abi_dep, abseil_dep],
    include_directories: root_include,
  )
  ptx_fuzzer_lib = static_library('davit_ptx_fuzzer', ptx_fuzzer, dependencies: native_executor_dep)
  program_lib = static_library(
    'davit_program',
    program_sources,
    dependencies: [compiler_dep, dl_dep, glslang_dep, native_dep, spirv_headers_dep, spirv_tools_dep],
  )
  compiler_fuzzers_lib = static_library(
    'davit_compiler_fuzzers',
    compiler_fuzzers,
    '../../backends/common/lowering.cc',
    '../../backends/common/stored_code.cc',
    '../../backends/cuda/image.cc',
    link_with: [amber_fuzzer_lib, program_lib],
    dependencies: compiler_fuzzers_dep,
  )
  foreach name, library : {
    'Amber': amber_fuzzer_lib,
    'Binary': binary_fuzzer_lib,
    'Cache': compiler_fuzzers_lib,
    'Npy': npy_fuzzer_lib,
    'Ptx': ptx_fuzzer_lib,
    'Spirv': compiler_fuzzers_lib,
  }
    executable(
      name.to_lower() + '_fuzzer',
      'entry_points.cc',
      cpp_args: f'-DDAVIT_FUZZ_TARGET=@name@Target',
      link_args: '-fsanitize=fuzzer',
      link_with: library,
      include_directories: root_include,
    )
  endforeach
elif build_tests
  fuzz_replay_test = executable(
    'fuzz_replay_test',
    'entry_points.cc',
    'replay_test.cc',
    amber_fuzzer,
    binary_fuzzer,
    compiler_fuzzers,
    npy_fuzzer,
    ptx_fuzzer,
    cpp_args: '-DDAVIT_FUZZ_TARGET=NpyTarget',
    link_with: [command_core, cuda_lib, driver_lib, test_paths_lib],
    dependencies: [common_dep, compiler_fuzzers_dep, conformance_dep, gtest_main_dep, native_executor_dep],
  )
  test('fuzz replay', fuzz_replay_test, protocol: 'gtest', timeout: 120)
endif
