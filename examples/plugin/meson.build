# It needs only the ABI's headers. It is not installed: hosts open it by its path.
example_plugin = shared_module(
  'davit_example',
  'plugin.c',
  dependencies: [abi_dep, threads_dep],
  gnu_symbol_visibility: 'hidden',
)
