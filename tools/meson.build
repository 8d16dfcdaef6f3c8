subdir('davit')
