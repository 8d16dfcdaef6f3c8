subdir('ptx')
