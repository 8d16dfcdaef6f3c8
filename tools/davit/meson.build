subdir('bench/kernels')

embedded_files = kernel_shaders + files(
  'bench/advance.comp',
  'bench/fma_loop.comp',
  'bench/small_twins.ptx',
)
if nvcc.found()
  # Machine code for sm_90 where nvcc knows it, and PTX for the driver to compile on other GPUs.
  twin_targets = {'ptx': ['-arch=compute_75']}
  if 'sm_90' in run_command(nvcc, '--list-gpu-code', check: false).stdout().split()
    twin_targets += {'fatbin': ['-gencode', 'arch=compute_90,code=[sm_90,compute_90]']}
  endif
  foreach form, target : twin_targets
    embedded_files += custom_target(
      'twins.' + form,
      input: kernel_twins,
      output: 'twins.' + form,
      command: [nvcc, '-O3', '--' + form, target, '@INPUT0@', '-o', '@OUTPUT@'],
    )
  endforeach
endif
embedded_source = custom_target(
  'embedded.cc',
  input: embedded_files,
  output: 'embedded.cc',
  command: [find_program('bench/embed_kernels.py'), '@OUTPUT@', '@INPUT@'],
)

npy_sources = files(
  'data/binding_data.cc',
  'data/host_memory.cc',
  'data/npy.cc',
  'data/python_literal.cc',
  'data/values.cc',
)

# The parts that the unit tests link too.
command_core = static_library(
  'davit_command',
  'bench/measure.cc',
  'bench/speed/chart.cc',
  'bench/speed/goals.cc',
  'bench/speed/race.cc',
  'bench/speed/results.cc',
  'bench/speed/stage.cc',
  'bench/workload.cc',
  kernel_case_sources,
  'console.cc',
  npy_sources,
  'data/output_file.cc',
  'data/parameter_value.cc',
  'tune/difference.cc',
  'tune/formula.cc',
  'tune/ranges.cc',
  'tune/search.cc',
  dependencies: [davit_dep, abseil_dep, host_code_dep, threads_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  kwargs: hidden,
)

davit_command = executable(
  'davit',
  'bench/bench.cc',
  'bench/benchmarks.cc',
  'bench/chains.cc',
  'bench/child.cc',
  'bench/contenders.cc',
  'bench/memory.cc',
  'bench/raw_cuda.cc',
  'bench/speed/ceilings.cc',
  'bench/speed/compile_time.cc',
  'bench/speed/first_result.cc',
  'bench/speed/launchers.cc',
  'bench/speed/rival.cc',
  'bench/speed/suite.cc',
  'bench/speed/table.cc',
  'bench/startup.cc',
  'bench/twin.cc',
  'cache.cc',
  'compile.cc',
  'data/temporary_folder.cc',
  'devices.cc',
  'exec/environment.cc',
  'exec/exec.cc',
  'exec/process.cc',
  'json.cc',
  'kernel.cc',
  'main.cc',
  'plan.cc',
  'report.cc',
  'run/checking.cc',
  'run/corrections.cc',
  'run/element_types.cc',
  'run/guesses.cc',
  'run/names.cc',
  'run/rounds.cc',
  'run/run.cc',
  'run/setup.cc',
  'run/slots.cc',
  'run/variables.cc',
  'serve.cc',
  'signature.cc',
  'tune/candidate.cc',
  'tune/space.cc',
  'tune/testbed.cc',
  'tune/tune.cc',
  'tune/tuning.cc',
  embedded_source,
  dependencies: [davit_dep, abseil_dep, cli11_dep, json_dep, dl_dep, host_code_dep, threads_dep],
  link_with: command_core,
  include_directories: root_include,
  implicit_include_directories: false,
  install: true,
  install_rpath: get_option('wheel') ? wheel_command_rpath : program_rpath,
  kwargs: hidden,
)

if build_tests
  command_tests = executable(
    'command_tests',
    build_null ? 'bench/kernels/checked_test.cc' : [],
    'bench/measure_test.cc',
    'bench/speed/goals_test.cc',
    build_null ? 'bench/speed/race_test.cc' : [],
    'data/npy_test.cc',
    'data/values_test.cc',
    'tune/difference_test.cc',
    'tune/formula_test.cc',
    'tune/ranges_test.cc',
    'tune/search_test.cc',
    dependencies: [davit_dep, abseil_dep, gtest_dep, gtest_main_dep],
    link_with: command_core,
    include_directories: root_include,
    implicit_include_directories: false,
  )
  test(
    'command',
    command_tests,
    env: {'DAVIT_TEST_SOURCES': meson.project_source_root(), 'DAVIT_CACHE_DIR': 'off'},
    depends: plugins,
    protocol: 'gtest',
    timeout: 600,
  )
  if build_null
    subdir('tests')
  endif
endif
