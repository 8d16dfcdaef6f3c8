example_kernels = files('components.comp', 'histogram.comp', 'matmul.comp', 'prefix_sum.comp', 'saxpy.comp')
install_data(example_kernels, install_dir: get_option('datadir') / 'davit' / 'examples')

subdir('plugin')

example_hosts = []
foreach name : ['components', 'histogram', 'saxpy']
  example_hosts += executable(name, name + '.cc', dependencies: [davit_dep, host_code_dep])
endforeach
