davit_dep = declare_dependency(dependencies: abi_dep)
