subdir('executor')
