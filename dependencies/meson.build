threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)

abseil_parts = []
foreach part : [
  'cleanup',
  'flat_hash_map',
  'flat_hash_set',
  'inlined_vector',
  'statusor',
  'str_format',
  'strings',
  'synchronization',
  'time',
]
  abseil_parts += dependency('absl_' + part, include_type: 'system')
endforeach
abseil_dep = declare_dependency(dependencies: abseil_parts)

# xxHash is used inline, so only its header is needed.
xxhash_dep = dependency('libxxhash').partial_dependency(includes: true, compile_args: true)

spirv_headers_dep = dependency('SPIRV-Headers')
spirv_tools_dep = dependency('SPIRV-Tools', static: true)
glslang_dep = [
  dependency('spirv', static: true),
  dependency('glslang', static: true),
  cpp.find_library('glslang-default-resource-limits', static: true),
]

gtest_dep = dependency('gmock', required: get_option('tests'))
gtest_main_dep = dependency('gmock_main', required: get_option('tests'))
build_tests = get_option('tests').allowed() and gtest_dep.found()

cli11_dep = dependency('CLI11', required: get_option('tools'))
json_dep = dependency('nlohmann_json', required: get_option('tools'))

cuda_root = '/usr/local/cuda'
cuda_headers_dep = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
build_cuda = get_option('cuda').allowed()
nvcc = find_program('nvcc', required: false)
ptxas = find_program('ptxas', required: false)
