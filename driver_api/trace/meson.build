# The tests are part of driver_api_test, but need the null plugin, which comes after that.
test(
  'trace',
  driver_api_test,
  args: '--gtest_filter=Trace*',
  depends: plugins,
  protocol: 'gtest',
  suite: 'threads',
  timeout: 120,
)
