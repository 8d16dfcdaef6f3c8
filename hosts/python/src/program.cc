#include "hosts/python/src/program.h"

#include <string>
#include <utility>
#include <vector>

#include "hosts/python/src/buffer.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/plan.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// `source` is bytes, or None to read the file.
Program CreateProgram(nb::handle name, nb::handle source, const nb::dict& given) {
  const std::string path = StringFrom(name, "the program's name");
  const ProgramOptions options{
      .language = Language{Whole32From(given["language"], "language")},
      .entry_point = StringFrom(given["entry_point"], "entry_point"),
      .defines = StringsFrom(given["defines"], "defines"),
      .include_folders = StringsFrom(given["include_folders"], "include_folders"),
      .spirv_version = Whole32From(given["spirv_version"], "spirv_version"),
      .options = StringsFrom(given["options"], "options"),
      .instances = StringsFrom(given["instances"], "instances"),
      .architecture = StringFrom(given["architecture"], "architecture")};
  if (source.is_none()) return WithoutGil([&] { return Program::from_file(path, options); });
  const auto bytes = nb::cast<nb::bytes>(source);
  const std::string_view text(bytes.c_str(), bytes.size());
  return WithoutGil([&] { return Program::from_source(text, path, options); });
}

nb::object ConstantObject(const Constant& constant) {
  return Fields()
      .Set("id", constant.id)
      .Set("name", constant.name)
      .Set("dtype", ScalarTypeObject(constant.scalar_type))
      .Set("bits", constant.default_bits)
      .dict();
}

nb::object VariableObject(const Variable& variable) {
  return Fields()
      .Set("name", variable.name)
      .Set("nbytes", variable.bytes)
      .Set("is_constant", nb::bool_(variable.is_constant))
      .Make("Variable");
}

nb::object DescribeProgram(const Program& program) {
  return Fields()
      .Set("name", program.name())
      .Set("format", static_cast<uint32_t>(program.format()))
      .Set("code", nb::bytes(program.code().data, program.code().size))
      .Set("entry_points", TupleOf(program.entry_points(), Text))
      .Set("constants", TupleOf(program.constants(), ConstantObject))
      .Set("variables", TupleOf(program.variables(), VariableObject))
      .Set("warnings", program.warnings())
      .dict();
}

// Python has made it a float, or an int that fits 64 bits.
Scalar ScalarOfConstant(nb::handle number) {
  if (nb::isinstance<nb::float_>(number)) return nb::cast<double>(number);
  if (number < nb::int_(0)) return nb::cast<int64_t>(number);
  return nb::cast<uint64_t>(number);
}

Setting SettingOfConstant(nb::handle key, nb::handle value) {
  if (nb::isinstance<nb::bytes>(value)) {
    const auto bytes = nb::borrow<nb::bytes>(value);
    return {KeyFrom(key), Bytes(bytes.data(), bytes.size())};
  }
  std::vector<Scalar> numbers;
  for (const nb::handle number : value) numbers.push_back(ScalarOfConstant(number));
  return {KeyFrom(key), std::move(numbers)};
}

nb::object ReflectRecipe(nb::handle given) {
  const Recipe recipe(given);
  return PlanObject(WithoutGil([&] { return reflect(recipe.program, recipe.options); }));
}

PyBuffer VariableOfPipeline(const Pipeline& pipeline, nb::object device, nb::handle name) {
  const std::string text = StringFrom(name, "the variable's name");
  return PyBuffer::Whole(std::move(device), WithoutGil([&] { return pipeline.variable(text); }));
}

}  // namespace

Recipe::Recipe(nb::handle recipe) : program(nb::cast<const Program&>(recipe.attr("program"))) {
  options.entry_point = StringFrom(recipe.attr("entry_point"), "entry_point");
  for (const auto& [key, value] : nb::cast<nb::dict>(recipe.attr("constants"))) {
    options.constants.push_back(SettingOfConstant(key, value));
  }
  if (const nb::object plan = recipe.attr("plan"); !plan.is_none()) options.plan = PlanFrom(plan);
  options.unchecked = FlagFrom(recipe.attr("unchecked"), "unchecked");
  options.fast_math = FlagFrom(recipe.attr("fast_math"), "fast_math");
  options.pure = FlagFrom(recipe.attr("pure"), "pure");
  options.output_cache = OutputCache{Whole32From(recipe.attr("output_cache"), "output_cache")};
  options.output_cache_entries =
      Whole32From(recipe.attr("output_cache_entries"), "output_cache_entries");
  options.output_cache_bytes = WholeFrom(recipe.attr("output_cache_bytes"), "output_cache_bytes");
  for (const nb::handle link : ItemsOf(recipe.attr("links"))) {
    options.links.push_back(nb::cast<const Program&>(link));
  }
  if (const nb::object sibling = recipe.attr("sibling"); !sibling.is_none()) {
    options.sibling = nb::cast<const Pipeline*>(sibling);
  }
}

void DefinePrograms(nb::module_& module) {
  nb::class_<Program>(module, "Program", nb::is_final()).def("describe", DescribeProgram);
  module.def("create_program", CreateProgram, nb::arg("name").none(), nb::arg("source").none(),
             nb::arg("options"));
  module.def(
      "builtin_program", [](nb::handle name) { return Program::builtin(StringFrom(name, "name")); },
      nb::arg("name").none());
  module.def("reflect", ReflectRecipe);

  nb::class_<Pipeline>(module, "Pipeline", nb::is_final())
      .def("plan", [](const Pipeline& pipeline) { return PlanObject(pipeline.plan()); })
      .def("variable", VariableOfPipeline, nb::arg("device"), nb::arg("name").none())
      .def_prop_ro("caches_outputs", &Pipeline::caches_outputs)
      .def_prop_ro("static_shared_bytes", &Pipeline::static_shared_bytes)
      .def_prop_ro("max_workgroup_invocations", &Pipeline::max_workgroup_invocations);
}

}  // namespace davit::python
