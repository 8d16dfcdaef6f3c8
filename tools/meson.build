subdir('davit')
if build_tests and build_null
  subdir('scaling')
endif
