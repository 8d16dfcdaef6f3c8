# All but the worker's gRPC, so that the unit tests need none.
server_core = static_library(
  'davit_remote_server',
  'backend_choice.cc',
  'call.cc',
  'credentials.cc',
  'device_calls.cc',
  'listener.cc',
  'objects.cc',
  'options.cc',
  'pipeline_calls.cc',
  'policy.cc',
  'print_capture.cc',
  'program_store.cc',
  'queue_calls.cc',
  'served_device.cc',
  'served_queue.cc',
  'session.cc',
  'streams.cc',
  'supervisor.cc',
  'transfer_calls.cc',
  dependencies: [davit_dep, remote_protocol_dep, spirv_headers_dep, test_code_dep],
  implicit_include_directories: false,
  kwargs: hidden,
)

# `davit serve` finds it beside the plugins.
davit_serve = executable(
  'davit-serve',
  'main.cc',
  'worker.cc',
  dependencies: [davit_dep, grpc_dep, remote_protocol_dep, test_code_dep],
  link_with: server_core,
  implicit_include_directories: false,
  install: true,
  install_dir: plugin_install_dir,
  install_rpath: '$ORIGIN/..',
  kwargs: hidden,
)
beside_plugins += davit_serve

if build_tests
  test(
    'remote_server',
    executable(
      'remote_server_tests',
      'options_test.cc',
      'program_store_test.cc',
      'quota_test.cc',
      dependencies: [davit_dep, remote_protocol_dep, gtest_dep, gtest_main_dep],
      link_with: server_core,
      implicit_include_directories: false,
    ),
    protocol: 'gtest',
  )
endif
