python = find_program('python3')

embedded_files = custom_target(
  output: 'embedded.cc',
  depfile: 'embedded.d',
  command: [
    python,
    files('embed.py'),
    '@OUTPUT@',
    '@DEPFILE@',
    meson.current_source_dir(),
    'cases/defined',
    'cases/portable',
    'faults/kernels',
    'kernels',
    'native/kernels',
  ],
)

amber_reader_sources = files(
  'amber/expect.cc',
  'amber/features.cc',
  'amber/layout.cc',
  'amber/parse_buffer.cc',
  'amber/parse_command.cc',
  'amber/parse_pipeline.cc',
  'amber/parser.cc',
  'amber/scalar.cc',
  'amber/tokens.cc',
)

# All that needs no GoogleTest. Of Davit, it uses the public API alone.
conformance_lib = static_library(
  'davit_conformance',
  amber_reader_sources,
  'amber/kernel.cc',
  'amber/runner.cc',
  'case_files.cc',
  'instructions/forms.cc',
  'instructions/kernel.cc',
  'instructions/operands.cc',
  'report.cc',
  'sweep/assembly.cc',
  'sweep/controlled_operations.cc',
  'sweep/float_operations.cc',
  'sweep/integer_operations.cc',
  'sweep/interval.cc',
  'sweep/precision.cc',
  'sweep/precision_table.cc',
  'sweep/sweep.cc',
  embedded_files,
  dependencies: [abi_dep, spirv_tools_dep, test_code_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  kwargs: hidden,
)
conformance_dep = declare_dependency(
  link_with: conformance_lib,
  dependencies: [davit_dep, threads_dep],
  include_directories: root_include,
)

conformance = executable(
  'davit-conformance',
  'contract/addresses_test.cc',
  'contract/arithmetic_test.cc',
  'contract/batches_test.cc',
  'contract/bindings_test.cc',
  'contract/buffers_test.cc',
  'contract/callbacks_test.cc',
  'contract/capabilities_test.cc',
  'contract/checking_test.cc',
  'contract/coarsening_test.cc',
  'contract/cooperative_test.cc',
  'contract/devices_test.cc',
  'contract/disk_cache_test.cc',
  'contract/dispatch_test.cc',
  'contract/errors_test.cc',
  'contract/fixture.cc',
  'contract/futures_test.cc',
  'contract/imports_test.cc',
  'contract/indirect_test.cc',
  'contract/launches_test.cc',
  'contract/lifetimes_test.cc',
  'contract/list_updates_test.cc',
  'contract/memory_test.cc',
  'contract/output_cache_test.cc',
  'contract/pipeline_cache_test.cc',
  'contract/plans_test.cc',
  'contract/precision_test.cc',
  'contract/prepared_lists_test.cc',
  'contract/printing_test.cc',
  'contract/queues_test.cc',
  'contract/rounds_test.cc',
  'contract/subgroups_test.cc',
  'contract/threads_test.cc',
  'faults/seeded.cc',
  'faults/seeded_test.cc',
  'instructions/instructions_test.cc',
  'intended_faults.cc',
  'main.cc',
  'matrices/elements.cc',
  'matrices/matrix_fixture.cc',
  'matrices/moves_test.cc',
  'matrices/operations_test.cc',
  'matrices/products_test.cc',
  'native/arguments_test.cc',
  'native/array_samples.cc',
  'native/faults_test.cc',
  'native/group_samples.cc',
  'native/language_samples.cc',
  'native/launches_test.cc',
  'native/matrix_samples.cc',
  'native/number_samples.cc',
  'native/programs.cc',
  'native/programs_test.cc',
  'native/samples_test.cc',
  'native/trial.cc',
  'native/variables_test.cc',
  'suite.cc',
  dependencies: [conformance_dep, gtest_code_dep, gtest_dep],
  install: true,
  install_rpath: spirv_program_rpath,
  kwargs: hidden,
)

if build_tests
  subdir('tests')
  if build_null and build_cuda and ptxas.found()
    subdir('corpus')
  endif
endif

subdir('differential')
