# Sets build_python and python_absence; and if the package is built, package_python and nanobind_dep.

python_need = get_option('python').disable_auto_if(meson.is_subproject())
python_absence = 'needs Python 3.10 or later, its headers and nanobind; run tools/setup'
if python_need.disabled()
  python_absence = 'disabled'
endif
build_python = false

# A Python that a machine file names, as in a wheel's build, takes the place of all of these.
python_names = ['python3']
venv_python = meson.project_source_root() / '.cache/venv/bin/python'
if fs.exists(venv_python)
  python_names = [venv_python] + python_names
endif
foreach name : python_need.allowed() ? python_names : []
  package_python = import('python').find_installation(name, required: false)
  if package_python.found() and package_python.language_version().version_compare('>=3.10')
    nanobind_query = run_command(package_python, '-c', 'import nanobind; print(*nanobind.__path__)', check: false)
    if nanobind_query.returncode() == 0 and fs.exists(package_python.get_path('include') / 'Python.h')
      build_python = true
      break
    endif
  endif
endforeach
python_need.require(build_python, error_message: python_absence)

if build_python
  nanobind_root = nanobind_query.stdout().strip()
  nanobind_headers_dep = declare_dependency(
    compile_args: [
      '-isystem' + nanobind_root / 'include',
      '-isystem' + package_python.get_path('include'),
      '-isystem' + package_python.get_path('platinclude'),
      '-DNB_DOMAIN=davit',
      '-fno-strict-aliasing',
    ],
  )
  # Taken as a system header, so that neither warnings nor linters look into it.
  nanobind_source = configure_file(
    command: ['echo', '#include <nb_combined.cpp>'],
    capture: true,
    output: 'nanobind.cc',
  )
  nanobind_lib = static_library(
    'nanobind',
    nanobind_source,
    cpp_args: [
      '-isystem' + nanobind_root / 'src',
      '-isystem' + nanobind_root / 'ext/robin_map/include',
      '-ffunction-sections',
      '-fdata-sections',
    ],
    dependencies: [host_code_dep, nanobind_headers_dep],
    gnu_symbol_visibility: 'inlineshidden',
  )
  nanobind_dep = declare_dependency(dependencies: nanobind_headers_dep, link_with: nanobind_lib)
endif
