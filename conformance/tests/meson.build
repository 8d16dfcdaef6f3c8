plugin_named = {}
foreach plugin : plugins
  plugin_named += {plugin.name(): plugin}
endforeach
all_plugins = plugins + (build_examples ? [example_plugin] : [])

shared_folder = meson.project_source_root() / '..' / 'shared'
run_if_present = executable('run-if-present', 'run_if_present.cc', dependencies: davit_dep)
# The time-outs leave room for the sanitizers on a small machine.
slow = {'depends': plugins, 'timeout': 1800}

if all_plugins.length() > 0
  test('plugin exports', python, args: [files('exports_test.py'), find_program('nm').full_path(), all_plugins])
endif

if build_examples
  test('conformance example plugin', conformance, args: ['--backend', example_plugin], kwargs: slow)
endif

if 'davit_null' in plugin_named
  amber_test = executable(
    'amber_test',
    '../amber/parser_test.cc',
    '../amber/runner_test.cc',
    dependencies: [conformance_dep, gtest_main_dep],
  )
  test('amber', amber_test, protocol: 'gtest', kwargs: slow)

  faulty_plugin = shared_module('davit_faulty', 'faulty_plugin.c', dependencies: [abi_dep, dl_dep])
  test(
    'conformance command',
    python,
    args: [files('command_test.py'), conformance, plugin_named['davit_null'], faulty_plugin],
    kwargs: slow,
  )

  # In parts, which run side by side. The last takes whatever the others do not.
  concurrent = 'Threads.*:Queues.*:Lifetimes.*:Callbacks.*:Futures.*:Imports.*:Peers.*'
  foreach part, filter : {
    'threads': concurrent,
    'sweeps': 'Sweeps/*',
    'contracts and cases': '-Sweeps/*:' + concurrent,
  }
    test(
      'conformance null ' + part,
      conformance,
      args: ['--backend', 'null', '--gtest_filter=' + filter],
      env: {'DAVIT_NULL_DEVICES': '2'},
      suite: part == 'threads' ? ['threads'] : [],
      kwargs: slow,
    )
  endforeach

  # What is quick of the suite, which shows that its list of intended faults is true.
  test(
    'conformance null checked',
    conformance,
    args: ['--backend', 'null', '--check', '--gtest_filter=cases/*:Bindings.*:Addresses.*:NativeFaults.*-*_grid:*_scan'],
    kwargs: slow,
  )

  foreach name : ['amber', 'cases']
    folder = shared_folder / name
    test(
      'conformance null shared ' + name,
      run_if_present,
      args: ['folder', folder, conformance, '--backend', 'null', folder],
      kwargs: slow,
    )
    test(
      'findings in shared ' + name,
      run_if_present,
      args: ['folder', folder, python.full_path(), files('shared_findings_test.py'), conformance, folder],
      kwargs: slow,
    )
  endforeach
endif

if 'davit_vulkan' in plugin_named
  on_vulkan = [conformance, '--backend', 'vulkan']
  with_lavapipe = slow + {'env': vulkan_test_env}
  test(
    'conformance vulkan threads',
    python,
    args: [on_lavapipe, on_vulkan, '--gtest_filter=Threads.*:Queues.*:PreparedLists.*'],
    suite: 'threads',
    kwargs: with_lavapipe,
  )
  # The sweeps and the defined cases ask for more than Vulkan promises.
  rest = '-Threads.*:Queues.*:PreparedLists.*:Sweeps/*:*cases/*'
  # A sanitizer sees only the plugin, and most of the time goes to the driver.
  if get_option('b_sanitize') != 'none'
    rest = 'Buffers.*:Bindings.*:Batches.*:IndirectReplays.*'
  else
    test(
      'conformance vulkan portable',
      python,
      args: [on_lavapipe, '--no-skips', on_vulkan, '--gtest_filter=cases/portable.*'],
      kwargs: with_lavapipe,
    )
    folder = shared_folder / 'amber'
    test(
      'conformance vulkan shared amber',
      python,
      args: [on_lavapipe, '--needs', folder, '--no-skips', on_vulkan, folder],
      kwargs: with_lavapipe,
    )
  endif
  test(
    'conformance vulkan contracts',
    python,
    args: [on_lavapipe, on_vulkan, '--gtest_filter=' + rest],
    kwargs: with_lavapipe,
  )
endif

if 'davit_cuda' in plugin_named
  on_cuda = ['device', 'cuda', conformance, '--backend', 'cuda']
  test('conformance cuda', run_if_present, args: on_cuda, kwargs: slow)
  test(
    'conformance cuda shared amber',
    run_if_present,
    args: ['folder', shared_folder / 'amber', run_if_present, on_cuda, shared_folder / 'amber'],
    kwargs: slow,
  )

  test(
    'conformance cuda shared amber indirect',
    run_if_present,
    args: ['folder', shared_folder / 'amber', run_if_present, on_cuda, '--indirect', shared_folder / 'amber'],
    kwargs: slow,
  )

  # The real plugin and emitter, on the simulated driver. It is no GPU result.
  simulated = slow + {
    'depends': [plugins, cuda_simulator],
    # Grids that would be coarsened anyway take too long to simulate.
    'env': {'LD_LIBRARY_PATH': fs.parent(cuda_simulator.full_path()), 'DAVIT_CUDA_COARSEN_FROM': '0'},
  }
  on_simulator = [conformance, '--backend', 'cuda']
  parts = {'sweeps': 'Sweeps/*', 'contracts and cases': '-Sweeps/*'}
  # A sanitizer has seen the executor run these on null.
  if get_option('b_sanitize') != 'none'
    parts = {'contracts and cases': '-Sweeps/*:native/*:PtxInstructions.*'}
  endif
  foreach part, filter : parts
    test(
      'conformance simulated cuda ' + part,
      conformance,
      args: ['--backend', 'cuda', '--gtest_filter=' + filter],
      kwargs: simulated,
    )
  endforeach
  foreach name : ['amber', 'cases']
    folder = shared_folder / name
    test(
      'conformance simulated cuda shared ' + name,
      run_if_present,
      args: ['folder', folder, on_simulator, folder],
      kwargs: simulated,
    )
  endforeach
  test(
    'conformance simulated cuda specialised',
    conformance,
    args: ['--backend', 'cuda', '--gtest_filter=cases/defined.*:Bindings.*:*Coarsening.*'],
    kwargs: simulated + {'env': simulated['env'] + {'DAVIT_CUDA_SPECIALIZE': 'always'}},
  )
  test('broken emitter rules', python, args: [files('broken_rules_test.py'), conformance], kwargs: simulated)

  if ptxas.found()
    assemble_kernels = executable(
      'assemble-kernels',
      'assemble_kernels.cc',
      dependencies: [base_dep, conformance_dep, test_code_dep],
    )
    test('ptxas suite', assemble_kernels, args: [ptxas.full_path()], kwargs: slow)
    if build_examples
      test(
        'ptxas examples',
        assemble_kernels,
        args: [ptxas.full_path(), example_kernels],
        kwargs: slow,
      )
    endif
    folder = shared_folder / 'amber'
    test(
      'ptxas shared amber',
      run_if_present,
      args: ['folder', folder, assemble_kernels, ptxas.full_path(), folder],
      kwargs: slow,
    )
  endif
endif

if build_remote and build_tools
  serving = [files('through_remote.py'), davit_serve, '--backend']
  served = slow + {'depends': [plugins, davit_serve]}
  is_sanitized = get_option('b_sanitize') != 'none'
  # Between them, these make every call that a backend without "graphs" has.
  calls = 'Batches.*:Buffers.*:Callbacks.*:Capabilities.*:Printing.*:Queues.*:NativeVariables.*'

  if 'davit_null' in plugin_named
    on_served_null = [serving, 'null', '--allow-native', '--', conformance]
    parts = {'sweeps': 'Sweeps/*', 'contracts and cases': '-Sweeps/*'}
    # A sanitizer has seen null run the rest.
    if is_sanitized
      parts = {'calls': calls + ':Checking.*'}
    else
      folder = shared_folder / 'amber'
      test(
        'conformance remote null shared amber',
        run_if_present,
        args: ['folder', folder, python.full_path(), on_served_null, folder],
        kwargs: served,
      )
      test(
        'conformance remote null without native kernels',
        python,
        args: [serving, 'null', '--', conformance, '--gtest_filter=Addresses.*:Native*:' + calls],
        kwargs: served,
      )
      test(
        'conformance remote null with a disk cache',
        python,
        args: [on_served_null, '--gtest_filter=PipelineCaching.*:Threads.CompileAKey*'],
        env: {'DAVIT_CACHE_DIR': meson.current_build_dir() / 'served-cache'},
        kwargs: served,
      )
    endif
    foreach part, filter : parts
      test(
        'conformance remote null ' + part,
        python,
        args: [on_served_null, '--gtest_filter=' + filter],
        env: {'DAVIT_NULL_DEVICES': '2'},
        kwargs: served,
      )
    endforeach
  endif

  # What null lacks: graphs, cubins, and faults that lose the device.
  if 'davit_cuda' in plugin_named
    filter = 'PreparedLists.*:ListUpdates.*:NativeFaults.*'
    if not is_sanitized
      filter += ':NativeFormats.*:*Cooperative.*:' + calls
    endif
    test(
      'conformance remote simulated cuda',
      python,
      args: [serving, 'cuda', '--allow-native', '--', conformance, '--gtest_filter=' + filter],
      kwargs: simulated + {'depends': [plugins, cuda_simulator, davit_serve]},
    )
  endif
endif
