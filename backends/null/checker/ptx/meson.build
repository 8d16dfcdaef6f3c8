checked_sources += files(
  'barrier_watch.cc',
  'byte_accesses.cc',
  'checked_launch.cc',
  'executable.cc',
  'memory_watch.cc',
  'pending_copies.cc',
  'shortcuts.cc',
  'shortcuts_replay.cc',
  'sites.cc',
  'step_facts.cc',
  'step_watch.cc',
  'trace_recorder.cc',
  'uniform_rows.cc',
  'value_flow.cc',
  'watched_step.cc',
)
checker_test_sources += files(
  'faults_test.cc',
  'order_test.cc',
  'shortcuts_test.cc',
  'traces_test.cc',
  'values_test.cc',
)

# Which variable an access means.
checked_sources += files(
  'extents.cc',
  'indexing.cc',
  'pointer_rules.cc',
  'provenance.cc',
  'provenance_memory.cc',
  'register_names.cc',
  'variables.cc',
)
checker_test_sources += files('provenance_test.cc')
