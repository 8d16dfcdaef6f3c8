checked_sources += files('executable.cc', 'scene.cc', 'watcher.cc')
