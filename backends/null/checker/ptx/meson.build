checked_sources += files('executable.cc')

# Which variable an access means.
checked_sources += files(
  'extents.cc',
  'indexing.cc',
  'pointer_rules.cc',
  'provenance.cc',
  'provenance_memory.cc',
  'variables.cc',
)
