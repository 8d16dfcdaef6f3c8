# Prepares the build of a wheel, which pip may start in a clone that tools/setup has never seen.
# Sets library_dir, wheel_cuda_roots and wheel_command_rpath.

wheel_python = import('python').find_installation(pure: false)
library_dir = wheel_python.get_install_dir() / 'davit/lib'

fetches_conda = get_option('conda').allowed() and find_program('micromamba', required: false).found()
has_conda = fetches_conda or (get_option('conda').allowed() and fs.exists('../../.cache/conda/front-end'))
needs_vulkan = get_option('vulkan').enabled() or get_option('vulkan_icd').enabled()

# Every missing package is named at once, before anything is fetched.
missing_packages = []
foreach package, need : {
  'glslang-dev': ['glslang/Public/ShaderLang.h', not has_conda],
  'libcli11-dev': ['CLI/CLI.hpp', get_option('tools').enabled()],
  'libhwy-dev': ['hwy/highway.h', get_option('null').enabled()],
  'libvulkan-dev': ['vulkan/vulkan_core.h', needs_vulkan and not has_conda],
  'libxxhash-dev': ['xxhash.h', true],
  'nlohmann-json3-dev': ['nlohmann/json.hpp', get_option('tools').enabled()],
  'spirv-headers': ['spirv/unified1/spirv.hpp11', not has_conda],
  'spirv-tools': ['spirv-tools/libspirv.h', not has_conda],
}
  if need[1] and not cpp.has_header(need[0])
    missing_packages += package
  endif
endforeach
if not find_program('pkg-config', 'pkgconf', required: false).found()
  missing_packages += 'pkgconf'
endif
if not fs.exists(wheel_python.get_path('include') / 'Python.h')
  missing_packages += 'python3-dev'
endif
if missing_packages.length() > 0
  error(
    'Building Davit needs these packages, as Debian names them:',
    ' '.join(missing_packages) + '.',
    '`tools/setup --build` in a checkout installs all that it needs.',
  )
endif

# What tools/setup would fetch. After a failure the wrap is downloaded from its own address, and the
# system's packages stand in for conda-forge's.
fetches = []
if not fs.exists(subprojects_folder / abseil_release)
  fetches += [[files('../../tools/fetch-sources'), 'davit-abseil']]
endif
if get_option('remote').enabled() and get_option('grpc') != 'shared'
  fetches += [[files('../../tools/fetch-sources'), 'davit-protobuf']]
endif
if fetches_conda
  fetches += [[files('../../tools/fetch-conda'), 'front-end', 'spirv-headers', 'vulkan-headers']]
endif
foreach fetch : get_option('wrap_mode') == 'nodownload' ? [] : fetches
  result = run_command(wheel_python, fetch, check: false)
  if result.stderr() != ''
    message(result.stderr().strip())
  endif
endforeach

# NVIDIA's wheels, which pyproject.toml asks for.
wheel_cuda_roots = []
find_nvidia = 'import nvidia; print(*nvidia.__path__, sep="\\n")'
foreach folder : run_command(wheel_python, '-c', find_nvidia, check: false).stdout().splitlines()
  wheel_cuda_roots += folder / 'cu13'
endforeach

# The command is the native program itself, so it starts at once and survives a move. These lead
# from the folder of scripts to that of packages, in each of pip's schemes. The last is --target.
version = wheel_python.language_version()
command_folders = []
foreach packages : [
  f'lib/python@version@/site-packages',
  f'lib/python@version@/dist-packages',
  f'lib64/python@version@/site-packages',
  '.',
]
  command_folders += '$ORIGIN/..' / packages / 'davit/lib'
endforeach
wheel_command_rpath = ':'.join(command_folders)

# The notices of what is compiled in, where the system keeps them.
foreach package : [
  'glslang-dev',
  'libcli11-dev',
  'libhwy-dev',
  'liblz4-dev',
  'libxxhash-dev',
  'libzstd-dev',
  'nlohmann-json3-dev',
  'spirv-tools',
]
  notice = '/usr/share/doc' / package / 'copyright'
  if fs.exists(notice)
    install_data(notice, install_dir: library_dir / 'licenses' / package)
  endif
endforeach
find_notice = '''
from importlib.metadata import files
print(*[file.locate() for file in files("nanobind") if file.name == "LICENSE"][:1])
'''
notice = run_command(wheel_python, '-c', find_notice, check: false).stdout().strip()
if notice != ''
  install_data(notice, install_dir: library_dir / 'licenses/nanobind')
endif
