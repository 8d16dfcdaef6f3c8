# Sets `conda`, from the name of each part that tools/fetch-conda has installed to its folder, and
# conda_absence, for the summary.

conda = {}
conda_packages = {}
conda_absence = 'NO: needs tools/setup, with micromamba on the path'
needed_to_build = ['front-end', 'spirv-headers', 'vulkan-headers']
foreach part : needed_to_build + ['lavapipe', 'layers', 'llama']
  folder = meson.project_source_root() / '.cache/conda' / part
  if get_option('conda').disabled()
    conda_absence = 'NO: conda is disabled'
  elif fs.exists(folder / 'packages')
    conda += {part: folder}
    conda_packages += {part: fs.read(folder / 'packages')}
  elif get_option('conda').enabled() and part in needed_to_build
    error(f'There is no @folder@. Run tools/setup, with micromamba on the path.')
  endif
endforeach
