# Puts static libraries in place of grpc_core_dep and protobuf_dep. Neither gRPC nor protobuf names
# its symbols by release, so a host's own would take the place of a shared one's.

grpc_mode = get_option('grpc')
wants_static = grpc_mode == 'static' or (grpc_mode == 'auto' and get_option('b_sanitize') == 'none')
notice_dir = library_dir / 'davit/licenses'

grpc_libraries = []
if wants_static
  hides_grpc = true
  foreach name : ['grpc', 'gpr', 'upb', 'address_sorting', 'cares']
    archive = cpp.find_library(name, static: true, required: false)
    hides_grpc = hides_grpc and archive.found()
    grpc_libraries += archive
  endforeach
  # Debian's archives of abseil and RE2 are not position-independent. That abseil has a namespace
  # for each release, and gRPC calls RE2 only for xDS, which the plugin never asks for.
  foreach name : ['absl_flat_hash_map', 'absl_random_random', 'absl_statusor', 'openssl', 're2', 'zlib']
    part = dependency(name, method: 'pkg-config', required: false, allow_fallback: false)
    hides_grpc = hides_grpc and part.found()
    grpc_libraries += part.partial_dependency(link_args: true, links: true)
  endforeach
  hides_grpc = hides_grpc and cpp.links(
    'extern "C" void grpc_init(); void Start() { grpc_init(); }',
    args: ['-fPIC', '-shared', '-Wl,--exclude-libs,ALL', '-Wl,--no-undefined'],
    dependencies: grpc_libraries,
    name: 'static gRPC in a shared object',
  )
endif
if hides_grpc
  grpc_core_dep = declare_dependency(
    dependencies: [remote_parts['grpc'].partial_dependency(compile_args: true), grpc_libraries],
    link_args: [grpc_copies, '-Wl,--gc-sections'],
  )
  foreach package : ['libc-ares-dev', 'libgrpc-dev']
    notice = '/usr/share/doc' / package / 'copyright'
    if fs.exists(notice)
      install_data(notice, install_dir: notice_dir / package)
    endif
  endforeach
endif

# Debian's archive of protobuf is not position-independent either. Generated code works only with
# the run time of its protoc, and `auto` does not wait on a download.
protobuf_version = '3.21.12'
protobuf_release = 'protobuf-' + protobuf_version
protoc_version = run_command(protoc, '--version', check: true).stdout().split()[-1]
protobuf_source_is_here = (
  fs.exists(meson.global_source_root() / 'subprojects/packagecache' / protobuf_release + '.tar.gz')
  or fs.exists(subprojects_folder / protobuf_release)
)
protobuf_obstacle = ''
if protoc_version != protobuf_version
  protobuf_obstacle = f'the wrap is of protobuf @protobuf_version@, but protoc of @protoc_version@'
elif grpc_mode == 'auto' and not protobuf_source_is_here
  protobuf_obstacle = 'its source is not here; run tools/setup or set -Dgrpc=static'
endif
hides_protobuf = wants_static and protobuf_obstacle == ''
if hides_protobuf
  protobuf_wrap = subproject('davit-protobuf')
  protobuf_dep = protobuf_wrap.get_variable('protobuf_dep')
  install_data(protobuf_wrap.get_variable('notice'), install_dir: notice_dir / 'protobuf')
endif

foreach name, state : {
  'gRPC': [hides_grpc, 'the system\'s, static', 'no archives were found that go into a shared object'],
  'protobuf': [hides_protobuf, 'the wrap, static', protobuf_obstacle],
}
  origin = state[0] ? state[1] : 'the system\'s, shared'
  if wants_static and not state[0]
    obstacle = f'@name@ cannot be linked statically: ' + state[2] + '.'
    if grpc_mode == 'static'
      error(obstacle, 'Set -Dgrpc=auto to take the shared library.')
    endif
    origin = [origin, f'WARNING: a host with another release of @name@ may crash it.', obstacle]
  endif
  remote_summary += {name + ', in the remote plugin': origin}
endforeach
