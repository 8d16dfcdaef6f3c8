# Sets spirv_headers_dep, spirv_grammar_folder, spirv_tools_dep, glslang_dep, and front_end_is_new:
# whether the last two are conda-forge's. An installed target that uses those needs a run path to
# front_end_subdir, which is relative to library_dir.

if 'spirv-headers' in conda
  spirv_headers_dep = declare_dependency(
    include_directories: include_directories('../../.cache/conda/spirv-headers/include', is_system: true),
  )
  spirv_grammar_folder = conda['spirv-headers'] / 'include/spirv/unified1'
  spirv_headers_summary = 'conda-forge\'s ' + conda_packages['spirv-headers']
else
  spirv_headers_dep = dependency('SPIRV-Headers')
  spirv_grammar_folder = spirv_headers_dep.get_variable(pkgconfig: 'includedir') / 'spirv/unified1'
  spirv_headers_summary = 'the system\'s'
endif

front_end_is_new = 'front-end' in conda
front_end_subdir = 'davit/front-end'
if front_end_is_new
  folder = conda['front-end']
  install_folder = library_dir / front_end_subdir
  digest = fs.read(folder / 'digest')
  # As targets, they get relative run paths in the build tree too.
  private_copies = []
  foreach name : ['glslang-default-resource-limits', 'glslang', 'SPIRV-Tools-opt', 'SPIRV-Tools']
    private_copies += custom_target(
      input: folder / f'lib/libdavit-@name@-@digest@.so',
      output: f'libdavit-@name@-@digest@.so',
      command: ['cp', '@INPUT@', '@OUTPUT@'],
      install: true,
      install_dir: install_folder,
    )
  endforeach
  install_subdir(folder / 'licenses', install_dir: install_folder)
  spirv_tools_dep = declare_dependency(
    include_directories: include_directories('../../.cache/conda/front-end/include', is_system: true),
    link_args: '-Wl,@' + folder / 'linker-options',
    link_with: private_copies,
  )
  glslang_dep = [spirv_tools_dep]
  front_end_summary = 'conda-forge\'s ' + conda_packages['front-end'].split(' patchelf')[0]
else
  spirv_tools_dep = dependency('SPIRV-Tools', static: true)
  glslang_dep = [
    dependency('spirv', static: true),
    dependency('glslang', static: true),
    cpp.find_library('glslang-default-resource-limits', static: true),
  ]
  front_end_summary = [
    'the system\'s, with SPIRV-Tools ' + spirv_tools_dep.version(),
    'Extensions newer than these are off.',
  ]
endif

glslang_dep += declare_dependency(compile_args: '-DDAVIT_PRIVATE_FRONT_END=' + front_end_is_new.to_string())
# glslang is built without the type information that this one check needs.
if get_option('b_sanitize').contains('undefined')
  glslang_dep += declare_dependency(compile_args: '-fno-sanitize=vptr')
endif
