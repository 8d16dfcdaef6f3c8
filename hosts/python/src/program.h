// What a pipeline is made from.

#ifndef DAVIT_HOSTS_PYTHON_SRC_PROGRAM_H_
#define DAVIT_HOSTS_PYTHON_SRC_PROGRAM_H_

#include <nanobind/nanobind.h>

#include "davit/pipeline.hpp"
#include "davit/program.hpp"

namespace davit::python {

namespace nb = nanobind;

// A copy of a davit._recipe.Recipe, which can be read without the GIL while that lives.
struct Recipe {
  explicit Recipe(nb::handle recipe);

  Program program;
  PipelineOptions options;
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_PROGRAM_H_
