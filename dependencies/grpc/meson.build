# Sets build_remote and remote_absence; and for the remote backend, protoc, four dependencies,
# hides_grpc, hides_protobuf and remote_summary.

remote_absence = 'needs gRPC 1.51 or later, protobuf with protoc, and libcrypto'
# A wheel may not depend on the system's gRPC.
remote_option = extras['remote'].disable_auto_if(get_option('wheel'))
if remote_option.disabled()
  remote_absence = 'a wheel has it only with -Dremote=enabled'
endif

remote_parts = {}
build_remote = true
foreach name, version : {'grpc': [], 'grpc++': '>=1.51', 'libcrypto': [], 'protobuf-lite': []}
  part = dependency(
    name,
    version: version,
    method: 'pkg-config',
    include_type: 'system',
    required: remote_option,
  )
  remote_parts += {name: part}
  build_remote = build_remote and part.found()
endforeach
protoc = find_program('protoc', native: true, required: remote_option)
build_remote = build_remote and protoc.found()

# tools/stage puts copies of the libraries in this folder. Unlike a RUNPATH, the older RPATH also
# serves what they need in turn.
grpc_copies = ['-Wl,--disable-new-dtags', '-Wl,-rpath,$ORIGIN/grpc']
grpc_core_dep = declare_dependency(dependencies: remote_parts['grpc'], link_args: grpc_copies)
grpc_dep = declare_dependency(dependencies: remote_parts['grpc++'], link_args: grpc_copies)
crypto_dep = remote_parts['libcrypto']
protobuf_dep = remote_parts['protobuf-lite']

hides_grpc = false
hides_protobuf = false
remote_summary = {}
if build_remote
  subdir('static')
endif
