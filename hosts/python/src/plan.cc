#include "hosts/python/src/plan.h"

#include <optional>
#include <string>

#include "hosts/python/src/errors.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// An enumerator from 1 to `last`, by its name.
template <typename Enum>
Enum EnumeratorFrom(nb::handle name, const char* what, Enum last) {
  const std::string given = StringFrom(name, what);
  std::string known;
  for (uint32_t index = 1; index <= static_cast<uint32_t>(last); ++index) {
    if (given == name_of(Enum{index})) return Enum{index};
    known += (index == 1 ? "" : ", ") + std::string(name_of(Enum{index}));
  }
  Raise(PyExc_ValueError, std::string(what) + " must be one of " + known + "; not '" + given + "'");
}

Role RoleFrom(nb::handle name) { return EnumeratorFrom(name, "role", Role::kPersistent); }

ScalarType ScalarTypeFrom(nb::handle name) {
  return name.is_none() ? ScalarType::kMixed : EnumeratorFrom(name, "dtype", ScalarType::kFloat64);
}

nb::object BindingObject(const Binding& binding) {
  return Fields()
      .Set("name", binding.name)
      .Set("role", name_of(binding.role))
      .Set("set", binding.set)
      .Set("binding", binding.binding)
      .Set("array_index", binding.array_index)
      .Set("dtype", ScalarTypeObject(binding.scalar_type))
      .Set("alignment", binding.alignment)
      .Set("element_size", binding.element_size)
      .Set("fixed_bytes", binding.fixed_bytes)
      .Set("element_count", binding.element_count)
      .Set("reads", nb::bool_(binding.reads))
      .Set("writes", nb::bool_(binding.writes))
      .Set("aliases", TupleOf(binding.aliases, Text))
      .Set("origin", binding.origin)
      .Make("Binding");
}

nb::object ParameterObject(const Parameter& parameter) {
  return Fields()
      .Set("name", parameter.name)
      .Set("dtype", ScalarTypeObject(parameter.scalar_type))
      .Set("offset", parameter.offset == DAVIT_NONE ? nb::none() : nb::cast(parameter.offset))
      .Set("count", parameter.count)
      .Set("stride", parameter.stride)
      .Set("position", parameter.position)
      .Make("Parameter");
}

Binding BindingFrom(nb::handle binding) {
  const auto whole = [&](const char* name) { return WholeFrom(binding.attr(name), name); };
  const auto whole32 = [&](const char* name) { return Whole32From(binding.attr(name), name); };
  return {.name = StringFrom(binding.attr("name"), "a binding's name"),
          .role = RoleFrom(binding.attr("role")),
          .set = whole32("set"),
          .binding = whole32("binding"),
          .array_index = whole32("array_index"),
          .scalar_type = ScalarTypeFrom(binding.attr("dtype")),
          .alignment = whole32("alignment"),
          .element_size = whole("element_size"),
          .fixed_bytes = whole("fixed_bytes"),
          .element_count = whole("element_count"),
          .reads = FlagFrom(binding.attr("reads"), "reads"),
          .writes = FlagFrom(binding.attr("writes"), "writes"),
          .aliases = StringsFrom(binding.attr("aliases"), "aliases"),
          .origin = StringFrom(binding.attr("origin"), "origin")};
}

Parameter ParameterFrom(nb::handle parameter) {
  const auto whole32 = [&](const char* name) { return Whole32From(parameter.attr(name), name); };
  return {.name = StringFrom(parameter.attr("name"), "a parameter's name"),
          .scalar_type = ScalarTypeFrom(parameter.attr("dtype")),
          .offset = parameter.attr("offset").is_none() ? DAVIT_NONE : whole32("offset"),
          .count = whole32("count"),
          .stride = whole32("stride"),
          .position = whole32("position")};
}

// The rules for finding and editing are those of the C++ API, which are not written twice.
nb::object EditPlan(nb::handle given, nb::handle action, nb::handle name, nb::handle value) {
  BindingPlan plan = PlanFrom(given);
  const Key key = KeyFrom(name);
  const std::string edit = StringFrom(action, "the action");
  if (edit == "binding") return BindingObject(plan.at(key));
  if (edit == "parameter") return ParameterObject(plan.parameter(key));
  if (edit == "role") return PlanObject(plan.set_role(key, RoleFrom(value)));
  if (edit == "shared") return PlanObject(plan.add_shared(key));
  if (edit == "pointer") return PlanObject(plan.make_binding(key, RoleFrom(value)));
  if (edit == "value") return PlanObject(plan.make_parameter(key));
  if (edit == "dtype") return PlanObject(plan.set_type(key, ScalarTypeFrom(value)));
  Raise(PyExc_ValueError, "a plan has no action '" + edit + "'");
}

}  // namespace

nb::object ScalarTypeObject(ScalarType type) {
  if (size_of(type) == 0) return nb::none();
  return Text(name_of(type));
}

Key KeyFrom(nb::handle key) {
  if (PyIndex_Check(key.ptr()) != 0) return Whole32From(key, "a number that stands for a name");
  return StringFrom(key, "a name");
}

nb::object PlanObject(const BindingPlan& plan) {
  const auto id_object = [](const std::optional<uint32_t>& id) {
    return id ? nb::cast(*id) : nb::none();
  };
  return Fields()
      .Set("bindings", TupleOf(plan.bindings, BindingObject))
      .Set("parameters", TupleOf(plan.parameters, ParameterObject))
      .Set("parameter_bytes", plan.parameter_bytes)
      .Set("workgroup_size", TupleOf(plan.workgroup_size, std::identity()))
      .Set("workgroup_size_ids", TupleOf(plan.workgroup_size_ids, id_object))
      .Make("Plan");
}

BindingPlan PlanFrom(nb::handle plan) {
  if (!nb::isinstance(plan, Imported("davit", "Plan"))) {
    Raise(PyExc_TypeError, "plan must be a davit.Plan, not " + TypeName(plan));
  }
  BindingPlan made{.parameter_bytes = Whole32From(plan.attr("parameter_bytes"), "parameter_bytes")};
  for (const nb::handle each : ItemsOf(plan.attr("bindings"))) {
    made.bindings.push_back(BindingFrom(each));
  }
  for (const nb::handle each : ItemsOf(plan.attr("parameters"))) {
    made.parameters.push_back(ParameterFrom(each));
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    made.workgroup_size[axis] = Whole32From(plan.attr("workgroup_size")[axis], "workgroup_size");
    const nb::object id = plan.attr("workgroup_size_ids")[axis];
    if (!id.is_none()) made.workgroup_size_ids[axis] = Whole32From(id, "workgroup_size_ids");
  }
  // Python passes arrays by name, so their places among the inputs and outputs are not its concern.
  made.renumber();
  return made;
}

void DefinePlans(nb::module_& module) {
  module.def("edit_plan", EditPlan, nb::arg("plan"), nb::arg("action"), nb::arg("key").none(),
             nb::arg("value").none());
}

}  // namespace davit::python
