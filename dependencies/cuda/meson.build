# Sets build_cuda, cuda_root, cuda_headers_dep, nvtx_root, nvtx_dep, nvcc and ptxas. Nothing links to
# the Toolkit: the plugin opens the driver at run time, and the two programs serve tests and the
# benchmark.

cuda_candidates = []
if get_option('cuda').disabled()
  cuda_absence = 'disabled'
elif get_option('toolkit') != ''
  cuda_candidates += get_option('toolkit')
  cuda_absence = 'no headers of CUDA 12 or later in ' + get_option('toolkit') / 'include'
else
  foreach variable : ['CUDA_HOME', 'CUDA_PATH']
    cuda_candidates += run_command('printenv', variable, check: false).stdout().strip()
  endforeach
  # The nvcc on the path may be a link or a script, so it is asked where it lives.
  nvcc_on_path = find_program('nvcc', required: false)
  if nvcc_on_path.found()
    dry_run = run_command(nvcc_on_path, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false)
    foreach line : dry_run.stderr().split('\n')
      if line.startswith('#$ TOP=')
        cuda_candidates += line.replace('#$ TOP=', '').replace('/bin/..', '')
      endif
    endforeach
  endif
  cuda_candidates += ['/usr/local/cuda', '/opt/cuda', '/usr']
  # NVIDIA's wheels, from tools/setup.
  cuda_candidates += meson.project_source_root() / '.cache/cuda'
  cuda_candidates += get_option('wheel') ? wheel_cuda_roots : []
  cuda_absence = 'no headers of CUDA 12 or later; run tools/setup, or set -Dtoolkit'
endif

cuda_root = ''
foreach candidate : cuda_candidates
  header = candidate / 'include/cuda.h'
  if fs.is_absolute(header) and fs.exists(header) and meson.get_compiler('c').compiles(
    f'#include "@header@"\n_Static_assert(CUDA_VERSION >= 12000, "too old");',
    name: 'CUDA 12 or later in ' + candidate,
  )
    cuda_root = candidate
    break
  endif
endforeach

# NVTX 3 is headers alone. A Toolkit may lack it, so it need not come from the same one.
nvtx_root = ''
nvtx_dep = dependency('', required: false)
foreach candidate : [cuda_root] + cuda_candidates
  header = candidate / 'include/nvtx3/nvToolsExt.h'
  if fs.is_absolute(header) and fs.exists(header)
    nvtx_root = candidate
    nvtx_dep = declare_dependency(
      compile_args: ['-DDAVIT_HAS_NVTX', '-idirafter', candidate / 'include'],
    )
    break
  endif
endforeach

build_cuda = get_option('cuda').require(cuda_root != '', error_message: cuda_absence).allowed()
if build_cuda
  cuda_headers_dep = declare_dependency(compile_args: ['-isystem', cuda_root / 'include'])
  nvcc = find_program(cuda_root / 'bin/nvcc', 'nvcc', required: false)
  ptxas = find_program(cuda_root / 'bin/ptxas', 'ptxas', required: false)
else
  cuda_headers_dep = dependency('', required: false)
  never = get_option('cuda').disable_auto_if(true)
  nvcc = find_program('nvcc', required: never)
  ptxas = find_program('ptxas', required: never)
endif
