# The core, which knows neither executor.
checker_lib = static_library(
  'davit_null_checker',
  'buffer_view.cc',
  'byte_set.cc',
  'checker.cc',
  'definedness.cc',
  'finding.cc',
  'ledger.cc',
  'options.cc',
  'origins.cc',
  'race_clock.cc',
  'race_flags.cc',
  'race_order.cc',
  'race_probe.cc',
  'race_shadow.cc',
  'races.cc',
  'recent_reads.cc',
  'session.cc',
  'sources.cc',
  'values.cc',
  'wording.cc',
  'written.cc',
  dependencies: base_dep,
  kwargs: hidden,
)

checker_test_sources = files(
  'byte_set_test.cc',
  'findings_test.cc',
  'race_clock_test.cc',
  'race_oracle_test.cc',
  'races_test.cc',
  'sources_test.cc',
  'values_test.cc',
  'written_test.cc',
)

# What joins the core to each executor. It is built with the backend.
checked_sources = []
subdir('spirv')
subdir('ptx')
