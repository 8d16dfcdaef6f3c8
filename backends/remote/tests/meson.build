# Optimising these would take far longer than running them.
unhurried_dep = declare_dependency(compile_args: '-O0')

# The benchmark starts its servers as the tests do.
remote_launcher_lib = static_library(
  'remote_launcher',
  'process.cc',
  'test_server.cc',
  dependencies: unhurried_dep,
  include_directories: root_include,
)

remote_test_client = executable(
  'remote_test_client',
  'client_main.cc',
  dependencies: [davit_dep, unhurried_dep],
  include_directories: root_include,
)
remote_raw_lib = static_library(
  'remote_raw_client',
  'certificates.cc',
  'raw_client.cc',
  dependencies: [davit_dep, grpc_dep, unhurried_dep, remote_protocol_dep],
)
remote_test = executable(
  'remote_test',
  'access_test.cc',
  'fidelity_test.cc',
  'fixture.cc',
  'hosts_test.cc',
  'large_test.cc',
  'limits_test.cc',
  'lost_client_test.cc',
  'lost_server_test.cc',
  'mutation_test.cc',
  'privacy_test.cc',
  'protocol_test.cc',
  'raw_session.cc',
  'relay.cc',
  'server_test.cc',
  'sharing_test.cc',
  link_with: [remote_launcher_lib, remote_raw_lib],
  dependencies: [davit_dep, gtest_main_dep, remote_protocol_dep],
)

remote_programs = [plugins, davit_serve, remote_test_client]
remote_hosts = [davit_command]
remote_hosts_environment = {
  'DAVIT_TEST_COMMAND': davit_command.full_path(),
  'PYTHONDONTWRITEBYTECODE': '1',
}
if build_python and can_test_python and get_option('b_sanitize') == 'none'
  remote_hosts += python_core
  remote_hosts_environment += {
    'DAVIT_TEST_PYTHON': package_python.full_path(),
    'PYTHONPATH': python_test_environment['PYTHONPATH'],
  }
endif

if hides_grpc and hides_protobuf
  imitated = []
  foreach name : ['address_sorting', 'cares', 'gpr', 'grpc', 'protobuf-lite', 're2', 'upb']
    search = run_command(cpp.cmd_array(), f'-print-file-name=lib@name@.so', check: true)
    imitated += search.stdout().strip()
  endforeach
  decoy_source = custom_target(
    input: 'make_decoys.py',
    output: 'decoys.c',
    command: [find_program('python3'), '@INPUT@', find_program('nm'), '@OUTPUT@', imitated],
  )
  decoys = shared_module('remote_decoys', decoy_source, override_options: ['b_lto=false'])
  remote_hosts += decoys
  remote_hosts_environment += {'DAVIT_TEST_DECOYS': decoys.full_path()}
endif

# A sanitizer's own memory would count in the large transfer's peaks.
test(
  'remote',
  remote_test,
  args: '--gtest_filter=-*.ALargeTransfer*',
  env: remote_hosts_environment,
  depends: [remote_programs, remote_hosts],
  protocol: 'gtest',
  timeout: 180,
)
if get_option('b_sanitize') == 'none'
  test(
    'remote large transfer',
    remote_test,
    args: '--gtest_filter=*.ALargeTransfer*',
    env: {'DAVIT_TEST_TRANSFER_MIB': get_option('optimization') in ['2', '3'] ? '1024' : '128'},
    depends: remote_programs,
    protocol: 'gtest',
    timeout: 180,
  )
endif
