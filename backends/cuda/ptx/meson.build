ptx_dep = declare_dependency(dependencies: compiler_dep)
