subdir('davit')
if build_tests and build_null
  subdir('scaling')
endif
if build_conformance and build_cuda and build_null
  subdir('fuzzing')
elif get_option('fuzzers')
  error('The fuzzers need the features conformance, cuda and null.')
endif
