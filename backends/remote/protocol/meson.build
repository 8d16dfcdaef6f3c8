wire_sources = custom_target(
  input: 'remote.proto',
  output: ['remote.pb.h', 'remote.pb.cc'],
  command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--cpp_out=@OUTDIR@', '@INPUT@'],
)
# Generated code is not ours to tidy: its header is a system one, and its source has no warnings.
wire_dep = declare_dependency(
  sources: wire_sources[0],
  include_directories: include_directories('.', is_system: true),
  dependencies: protobuf_dep,
)
wire_lib = static_library(
  'davit_remote_wire',
  wire_sources,
  cpp_args: '-w',
  dependencies: [protobuf_dep, test_code_dep],
  kwargs: hidden,
)

remote_protocol_lib = static_library(
  'davit_remote_protocol',
  'address.cc',
  'convert_devices.cc',
  'convert_pipelines.cc',
  'convert_work.cc',
  'framer.cc',
  'secrets.cc',
  dependencies: [abi_dep, crypto_dep, test_code_dep, wire_dep],
  include_directories: root_include,
  implicit_include_directories: false,
  kwargs: hidden,
)
# It needs nothing of gRPC, but for grpc_transport.h.
remote_protocol_dep = declare_dependency(
  link_with: [remote_protocol_lib, wire_lib],
  dependencies: [abi_dep, crypto_dep, threads_dep, wire_dep],
  include_directories: root_include,
)

remote_protocol_test_sources = files('protocol_test.cc')
if build_tests
  test(
    'remote protocol frozen',
    find_program('python3'),
    args: files('frozen_test.py', 'remote.proto', 'version_1.txt'),
  )
endif
