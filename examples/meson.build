example_kernels = files('components.comp', 'histogram.comp', 'matmul.comp', 'prefix_sum.comp', 'saxpy.comp')
install_data(
  example_kernels,
  files('add.ptx', 'power.cu', 'vector_add.cu'),
  install_dir: get_option('datadir') / 'davit' / 'examples',
)

subdir('plugin')

executable('square', 'project/square.c', dependencies: davit_dep)

example_hosts = []
foreach name : ['add', 'components', 'histogram', 'power', 'saxpy', 'vector_add']
  example_hosts += executable(name, name + '.cc', dependencies: [davit_dep, host_code_dep])
endforeach
