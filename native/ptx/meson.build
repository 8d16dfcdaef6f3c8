native_sources += files('layout.cc', 'module.cc')
native_sources += files(
  'constant.cc',
  'declaration.cc',
  'function_reader.cc',
  'instruction_reader.cc',
  'reader.cc',
  'scopes.cc',
  'tokens.cc',
)
native_tests += files('reader_test.cc')
native_sources += files(
  'describe.cc',
  'describe_frame.cc',
  'describe_graph.cc',
  'describe_instructions.cc',
  'describe_mentions.cc',
  'describe_registers.cc',
  'describe_types.cc',
  'describe_uses.cc',
  'fold.cc',
)
native_tests += files('describe_test.cc', 'fold_test.cc')
native_sources += files('debug_info.cc', 'dwarf.cc', 'subscripts.cc')
native_tests += files('debug_info_test.cc')
