ptx_lib = static_library(
  'davit_ptx',
  'access.cc',
  'addressing.cc',
  'arguments.cc',
  'arithmetic.cc',
  'control_flow.cc',
  'conversion.cc',
  'emitter.cc',
  'float.cc',
  'integer.cc',
  'signature.cc',
  'writer.cc',
  dependencies: compiler_dep,
  kwargs: hidden,
)
ptx_dep = declare_dependency(link_with: ptx_lib, dependencies: compiler_dep)
