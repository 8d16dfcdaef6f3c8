checked_sources += files('executable.cc')
