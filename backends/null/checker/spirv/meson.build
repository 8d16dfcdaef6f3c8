checked_sources += files('executable.cc', 'scene.cc', 'watcher.cc')

checked_spirv_test_sources = files('bounds_test.cc', 'order_test.cc', 'origins_test.cc')
