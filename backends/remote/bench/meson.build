bare_sources = custom_target(
  input: 'bare.proto',
  output: ['bare.pb.h', 'bare.grpc.pb.h', 'bare.pb.cc', 'bare.grpc.pb.cc'],
  command: [
    protoc,
    '--proto_path=@CURRENT_SOURCE_DIR@',
    '--cpp_out=@OUTDIR@',
    '--grpc_out=@OUTDIR@',
    '--plugin=protoc-gen-grpc=' + grpc_cpp_plugin.full_path(),
    '@INPUT@',
  ],
)
# gRPC's generated code is slow to compile, and a sanitizer would learn nothing from it.
times_remote = get_option('b_sanitize') == 'none'
bare_lib = static_library(
  'bare_grpc',
  bare_sources,
  cpp_args: '-w',
  dependencies: [grpc_dep, protobuf_dep],
  build_by_default: false,
)

remote_bench = executable(
  'remote-bench',
  'bare_grpc.cc',
  'main.cc',
  bare_sources[0],
  bare_sources[1],
  link_with: [bare_lib, remote_launcher_lib],
  dependencies: [davit_dep, grpc_dep, protobuf_dep],
  include_directories: [root_include, include_directories('.', is_system: true)],
  implicit_include_directories: false,
  build_by_default: times_remote,
)
if times_remote
  test('remote benchmark', remote_bench, args: '--quick', depends: remote_programs, timeout: 120)
endif
