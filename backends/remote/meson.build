# gRPC is built on the system's abseil, so nothing here may link Davit's own, or base/.

subdir('protocol')
subdir('client')
if build_tools
  subdir('server')
endif
