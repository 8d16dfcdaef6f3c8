remote_plugin = shared_module(
  'davit_remote',
  'backend_calls.cc',
  'call.cc',
  'channel.cc',
  'connection.cc',
  'device_calls.cc',
  'dispatch.cc',
  'pipeline_calls.cc',
  'plugin.cc',
  'process.cc',
  'queue_calls.cc',
  'settings.cc',
  cpp_args: '-DDAVIT_VERSION="@0@"'.format(meson.project_version()),
  dependencies: [grpc_core_dep, remote_protocol_dep, test_code_dep],
  implicit_include_directories: false,
  kwargs: plugin_kwargs,
)
plugins += remote_plugin

if build_tests
  remote_client_test = executable(
    'remote_client_test',
    'client_test.cc',
    'scripted_server.cc',
    remote_protocol_test_sources,
    dependencies: [davit_dep, grpc_dep, gtest_main_dep, remote_protocol_dep],
  )
  test('remote client', remote_client_test, protocol: 'gtest', depends: remote_plugin)
endif
