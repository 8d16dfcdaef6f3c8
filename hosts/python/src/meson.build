core_sources = files(
  'buffer.cc',
  'device.cc',
  'errors.cc',
  'interpreter.cc',
  'lane.cc',
  'module.cc',
  'values.cc',
)
