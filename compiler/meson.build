ir_lib = static_library(
  'davit_ir',
  'analysis/effects.cc',
  'ir/builder.cc',
  'ir/evaluate.cc',
  'ir/identities.cc',
  'ir/ir.cc',
  'ir/parser.cc',
  'ir/printer.cc',
  'ir/verifier.cc',
  dependencies: base_dep,
  kwargs: hidden,
)
ir_dep = declare_dependency(link_with: ir_lib, dependencies: base_dep)

math_dep = ir_dep
subdir('math')

compiler_dep = declare_dependency(dependencies: [ir_dep, math_dep])
