# Finds every dependency, and decides which features are built (the build_* variables).

subprojects_folder = meson.project_source_root() / 'subprojects'
abseil_release = 'abseil-cpp-20220623.1'  # Its wrap's folder there.
force_fallback = get_option('wrap_mode') == 'forcefallback'

# A parent project gets the library and the local plugins, and the rest only by asking.
extras = {}
foreach name : ['conformance', 'examples', 'remote', 'tests', 'tools', 'vulkan_icd']
  extras += {name: get_option(name).disable_auto_if(meson.is_subproject())}
endforeach

threads_dep = dependency('threads')
dl_dep = cpp.find_library('dl', required: false)

# Where libdavit is installed, with its plugins and private libraries below it.
library_dir = get_option('libdir')
if get_option('wheel')
  subdir('wheel')
endif

subdir('abseil')
subdir('compression')
subdir('conda')
subdir('cuda')
subdir('grpc')
subdir('spirv')
subdir('vulkan')

# xxHash is used inline, so only its header is needed.
xxhash_dep = dependency('libxxhash').partial_dependency(includes: true, compile_args: true)

# Two features need GoogleTest, and the more demanding one decides.
gtest_need = extras['tests']
if gtest_need.disabled() or extras['conformance'].enabled()
  gtest_need = extras['conformance']
endif
gtest_dep = dependency('gmock', required: gtest_need, allow_fallback: true)
gtest_main_dep = dependency(
  'gmock_main',
  required: gtest_need.disable_auto_if(not gtest_dep.found()),
  allow_fallback: true,
)
# For code whose speed does not matter under a sanitizer, where optimising it takes minutes.
host_code_dep = declare_dependency(compile_args: get_option('b_sanitize') != 'none' ? '-O0' : [])
# Optimising GoogleTest's macros takes far longer than running them.
test_code_dep = host_code_dep
if get_option('optimization') in ['2', '3']
  test_code_dep = declare_dependency(compile_args: '-O1')
endif
gtest_code_dep = test_code_dep
if get_option('test_cpp_args').length() > 0
  gtest_code_dep = declare_dependency(compile_args: get_option('test_cpp_args'))
endif
if gtest_main_dep.found()
  gtest_main_dep = declare_dependency(dependencies: [gtest_main_dep, gtest_code_dep])
endif

cli11_dep = dependency('CLI11', required: extras['tools'])
json_dep = dependency('nlohmann_json', required: extras['tools'])

subdir('python')

# Of Highway too, only the headers are used.
highway_dep = dependency('libhwy', version: '>=1.0.3', required: get_option('null'))
build_null = highway_dep.found()
highway_dep = highway_dep.partial_dependency(includes: true, compile_args: true)
vulkan_absence = 'needs the headers of Vulkan 1.3.239 or later'
build_vulkan = get_option('vulkan').require(
  has_vulkan_headers,
  error_message: vulkan_absence,
).allowed()
build_vulkan_icd = extras['vulkan_icd'].require(
  has_vulkan_headers,
  error_message: vulkan_absence,
).allowed()
build_examples = extras['examples'].allowed()
build_tools = cli11_dep.found() and json_dep.found()
build_tests = extras['tests'].allowed() and gtest_main_dep.found()
build_conformance = extras['conformance'].allowed() and gtest_main_dep.found()

features = {}
foreach name, state : {
  'cuda': [build_cuda, cuda_absence],
  'null': [build_null, 'needs the headers of Highway 1.0.3 or later'],
  'remote': [build_remote, remote_absence],
  'vulkan': [build_vulkan, vulkan_absence],
  'vulkan_icd': [build_vulkan_icd, vulkan_absence],
  'tools': [build_tools, 'needs CLI11 and nlohmann-json'],
  'python': [build_python, python_absence],
  'conformance': [build_conformance, 'needs GoogleTest'],
  'examples': [build_examples, ''],
  'tests': [build_tests, 'needs GoogleTest'],
}
  reason = extras.get(name, get_option(name)).disabled() ? 'disabled' : state[1]
  features += {name: state[0] ? true : 'NO: ' + reason}
endforeach
summary(features, section: 'Features', bool_yn: true)

abseil_summary = {
  'static': 'the system\'s, static',
  'wrap': 'the wrap, static',
  'shared': 'the system\'s, shared',
}[abseil_origin]
if abseil_origin == 'shared' and abseil_mode == 'auto'
  abseil_summary = [
    abseil_summary,
    'WARNING: what is built will run only where this abseil is installed.',
    'To link it statically, run tools/setup or set -Dabseil=static.',
  ]
endif
summary(
  {
    'abseil': abseil_summary,
    'glslang and SPIRV-Tools': front_end_summary,
    'SPIRV-Headers': spirv_headers_summary,
    'Vulkan headers': vulkan_headers_summary,
    'CUDA headers': build_cuda ? cuda_root / 'include' : false,
    'NVTX, for profilers': nvtx_dep.found() ? nvtx_root / 'include/nvtx3' : false,
    'ptxas, to test the emitted PTX': ptxas,
    'nvcc, for the benchmark\'s twins': nvcc,
    'lavapipe, to test on Vulkan': 'lavapipe' in conda ? lavapipe_manifest : conda_absence,
    'Vulkan\'s validation layers': 'layers' in conda ? vulkan_layer_folder : conda_absence,
    'llama.cpp\'s kernels, to test on': 'llama' in conda ? conda['llama'] : conda_absence,
  },
  section: 'Dependencies',
  bool_yn: true,
)
summary(compression_summary + remote_summary, section: 'Dependencies')
