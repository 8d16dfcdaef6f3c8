// The ways in: calling a davit.Launch, running a batch, and recording a launch in a list.

#include <nanobind/nanobind.h>
#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "hosts/python/src/call/call.h"
#include "hosts/python/src/call/host_calls.h"
#include "hosts/python/src/call/loans.h"
#include "hosts/python/src/call/queued_call.h"
#include "hosts/python/src/command_list.h"
#include "hosts/python/src/errors.h"
#include "hosts/python/src/interpreter.h"
#include "hosts/python/src/module.h"
#include "hosts/python/src/queue.h"
#include "hosts/python/src/values.h"

namespace davit::python {
namespace {

// The base of davit.Launch. It is no class of nanobind's, whose instances lack vectorcall.
struct CallableObject {
  PyObject base;
  vectorcallfunc call;
  PyObject* launcher;
};

// Owns the arguments of a tuple and a dict, in the form of vectorcall.
class GatheredArguments {
 public:
  GatheredArguments(const nb::tuple& positional, const nb::dict& named)
      : positional_(positional), named_(nb::steal(PyDict_Copy(named.ptr()))) {
    if (!named_.is_valid()) throw nb::python_error();
    for (const nb::handle value : positional) values_.push_back(value.ptr());
    for (const auto [keyword, value] : nb::borrow<nb::dict>(named_)) {
      keywords_.push_back(keyword.ptr());
      values_.push_back(value.ptr());
    }
  }

  Arguments view() const { return {values_.data(), positional_.size(), keywords_}; }

 private:
  nb::tuple positional_;
  nb::object named_;
  std::vector<PyObject*> values_;
  std::vector<PyObject*> keywords_;
};

nb::object RunOneCall(nb::handle object, const Arguments& arguments) {
  Launcher& launcher = *nb::inst_ptr<Launcher>(object);
  std::unique_ptr<Call> call = std::move(launcher.spare);
  if (!call) call = std::make_unique<Call>(launcher);
  call->Bind(arguments);
  if (call->is_queued) {
    QueuedCall(*call).Submit();
  } else {
    call->Check();
    std::vector<std::unique_ptr<Call>> calls;
    calls.push_back(std::move(call));
    RunOnHost(object, calls);
    call = std::move(calls.front());
  }
  nb::object result = call->Result();
  call->Clear();
  launcher.spare = std::move(call);
  return result;
}

PyObject* Vectorcall(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  PyObject* const launcher = reinterpret_cast<CallableObject*>(self)->launcher;
  Arguments arguments = {values, static_cast<size_t>(PyVectorcall_NARGS(count))};
  if (keywords != nullptr) {
    arguments.keywords = {PySequence_Fast_ITEMS(keywords),
                          static_cast<size_t>(PyTuple_GET_SIZE(keywords))};
  }
  try {
    const nb::handle device = nb::inst_ptr<Launcher>(launcher)->signature->device_object;
    return OnDevice(device, [&] { return RunOneCall(launcher, arguments); }).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

// Every item is checked before any runs.
nb::list RunBatchOf(nb::handle object, const nb::list& items) {
  const auto& launcher = nb::cast<const Launcher&>(object);
  std::vector<const Call*> in_order;
  std::vector<std::unique_ptr<Call>> on_host;
  std::vector<std::unique_ptr<Call>> on_device;
  std::vector<QueuedCall> queued;
  OnDevice(launcher.signature->device_object, [&] {
    for (const nb::handle item : items) {
      auto call = std::make_unique<Call>(launcher);
      const GatheredArguments arguments(nb::cast<nb::tuple>(item[0]), nb::cast<nb::dict>(item[1]));
      call->Bind(arguments.view(), in_order.size());
      in_order.push_back(call.get());
      if (call->is_queued) {
        queued.emplace_back(*on_device.emplace_back(std::move(call)));
      } else {
        on_host.emplace_back(std::move(call))->Check();
      }
    }
    if (!on_host.empty()) RunOnHost(object, on_host);
    for (QueuedCall& call : queued) call.Submit();
  });
  nb::list results;
  for (const Call* call : in_order) results.append(call->Result());
  return results;
}

// Unlike a call's imports, a list's own their memory, since it may be submitted at any time.
PyBuffer RecordedBufferOf(const Signature& signature, const Operand& operand) {
  if (operand.place == Operand::Place::kDavit) return *operand.buffer;
  if (operand.bytes == 0) return {};
  const bool is_exported = operand.capsule.is_valid();
  PyBuffer buffer = PyBuffer::Whole(
      signature.device_object,
      signature.device->raw().import_buffer(operand.address, operand.bytes, Memory::kDevice,
                                            Share(is_exported ? operand.capsule : operand.object)),
      /*is_ordered=*/is_exported);
  // Its library has ordered the default queue after the work that made it.
  if (is_exported) buffer.memory->last_use = signature.device->default_lane()->Submit({});
  return buffer;
}

template <typename Length>
Extent<Length> ExtentFrom(nb::handle lengths) {
  if (lengths.is_none()) return {};
  return {nb::cast<Length>(lengths[0]), nb::cast<Length>(lengths[1]), nb::cast<Length>(lengths[2])};
}

// `shape` is a davit._kernel._Shape, which has been checked.
void ConstructLauncher(Launcher* self, nb::handle signature, nb::handle shape) {
  Launcher launcher = {nb::borrow(signature), nb::cast<Signature*>(signature)};
  LaunchPlan& plan = launcher.plan;
  if (const nb::object count = shape.attr("count"); !count.is_none()) {
    launcher.count = nb::cast<uint64_t>(count);
  }
  const nb::object grid = shape.attr("grid");
  launcher.has_grid = !grid.is_none();
  if (nb::isinstance<PyBuffer>(grid)) {
    launcher.indirect_grid = nb::cast<PyBuffer>(grid);
  } else {
    plan.grid = ExtentFrom<uint64_t>(grid);
  }
  // Three zeros would mean "cover the count", so a grid leaves none.
  if (!launcher.has_grid) plan.element_count = launcher.count.value_or(0);
  launcher.has_block = !shape.attr("block").is_none();
  plan.workgroup_size =
      ExtentFrom<uint32_t>(launcher.has_block ? nb::object(shape.attr("block"))
                                              : launcher.signature->description.attr("block"));
  plan.shared_bytes = nb::cast<uint64_t>(shape.attr("shared_bytes"));
  plan.cooperative = nb::cast<bool>(shape.attr("cooperative"));
  plan.fixpoint_iterations = nb::cast<uint32_t>(shape.attr("rounds"));
  if (const nb::object word = shape.attr("changed"); !word.is_none()) {
    plan.changed = Word{nb::cast<uint32_t>(word[0]), nb::cast<uint64_t>(word[1])};
  }
  for (const nb::handle pair : shape.attr("feedback")) {
    plan.feedback.push_back({nb::cast<uint32_t>(pair[0]), nb::cast<uint32_t>(pair[1])});
  }
  if (const nb::object queue = shape.attr("queue"); !queue.is_none()) {
    launcher.lane = nb::cast<const PyQueue&>(queue).lane;
  }
  std::construct_at(self, std::move(launcher));
}

int InitCallable(PyObject* self, PyObject* arguments, PyObject* /*keywords*/) {
  auto& callable = *reinterpret_cast<CallableObject*>(self);
  PyObject* launcher = nullptr;
  auto* const type = reinterpret_cast<PyTypeObject*>(nb::type<Launcher>().ptr());
  if (PyArg_UnpackTuple(arguments, "Callable", 1, 1, &launcher) == 0) return -1;
  if (!Py_IS_TYPE(launcher, type) || !nb::inst_ready(launcher) || callable.launcher != nullptr) {
    PyErr_SetString(PyExc_TypeError, "a launch comes from Device.kernel or Kernel.over");
    return -1;
  }
  callable.launcher = Py_NewRef(launcher);
  callable.call = Vectorcall;
  return 0;
}

void DeallocateCallable(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  Py_XDECREF(reinterpret_cast<CallableObject*>(self)->launcher);
  type->tp_free(self);
  Py_DECREF(type);
}

nb::object CallableType() {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(CallableObject, call), READONLY, nullptr},
      {"_launcher", T_OBJECT_EX, offsetof(CallableObject, launcher), READONLY, nullptr},
      {}};
  static PyType_Slot slots[] = {{Py_tp_members, static_cast<void*>(members)},
                                {Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                {Py_tp_init, reinterpret_cast<void*>(InitCallable)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(DeallocateCallable)},
                                {}};
  static PyType_Spec spec = {"davit._core.Callable", sizeof(CallableObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
                             slots};
  PyObject* const type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  return nb::steal(type);
}

void SynchronizeDevice(nb::handle object) {
  auto& device = nb::cast<PyDevice&>(object);
  OnDevice(object, [&] {
    std::vector<Mark> ends = device.interop().Ends();
    ends.push_back(device.default_lane()->End());
    for (const Mark& end : ends) end.Wait();
  });
  Loans::Get().Collect();
}

PyQueue QueueOfStream(nb::handle object, uintptr_t stream, nb::handle owner) {
  auto& device = nb::cast<PyDevice&>(object);
  return {nb::borrow(object),
          device.interop().LaneOf(device.raw(), stream, owner.is_none() ? nb::handle() : owner)};
}

}  // namespace

RecordedLaunch Record(nb::handle launch, const nb::tuple& positional, const nb::dict& named) {
  const nb::object object = nb::getattr(launch, "_launcher", nb::none());
  if (!nb::isinstance<Launcher>(object)) {
    Raise(PyExc_TypeError,
          "a list takes a davit.Kernel or a davit.Launch, not " + TypeName(launch));
  }
  const auto& launcher = nb::cast<const Launcher&>(object);
  const Signature& signature = *launcher.signature;
  Call call(launcher);
  if (launcher.lane) {
    call.Fail(PyExc_ValueError, "a launch in a list runs on the list's queue, so it may name none");
  }
  call.Bind(GatheredArguments(positional, named).view());
  for (size_t slot = 0; slot < call.operands.size(); ++slot) {
    const Operand::Place place = call.operands[slot].place;
    if (place == Operand::Place::kHost) {
      call.Fail(PyExc_ValueError, slot, "is in host memory, but a list takes arrays on the device");
    }
    if (place == Operand::Place::kAbsent && signature.slots[slot].is_written) {
      call.Fail(PyExc_TypeError, slot, "must be given, since a list allocates no outputs");
    }
  }
  if (signature.cuda_ordinal >= 0) call.ExportTo(*signature.device->default_lane());
  call.Check();
  RecordedLaunch recorded = {.kernel = nb::borrow(launch),
                             .pipeline = signature.pipeline->handle(),
                             .launch = launcher.plan,
                             .grid = launcher.indirect_grid};
  recorded.launch.element_count = call.launch.element_count;
  recorded.launch.grid = {call.launch.grid[0], call.launch.grid[1], call.launch.grid[2]};
  recorded.launch.parameters =
      Parameters::from_bytes({call.launch.parameters.data, call.launch.parameters.size});
  for (const Operand& operand : call.operands) {
    recorded.bindings.push_back(RecordedBufferOf(signature, operand));
  }
  return recorded;
}

void DefineLaunches(nb::module_& module) {
  nb::class_<Signature>(module, "Signature").def(nb::init<nb::handle>());
  nb::class_<Launcher>(module, "Launcher")
      .def("__init__", ConstructLauncher)
      .def("batch", RunBatchOf)
      .def("max_cooperative_workgroups", [](const Launcher& launcher) {
        const Unlocked unlocked;
        return launcher.signature->pipeline->max_cooperative_workgroups(launcher.plan);
      });
  module.attr("Callable") = CallableType();
  module.def("record", [](nb::handle launch, const nb::tuple& positional, const nb::dict& named) {
    return Record(launch, positional, named);
  });
  module.def("synchronize", SynchronizeDevice);
  module.def("queue_of_stream", QueueOfStream, nb::arg(), nb::arg(), nb::arg().none());
  module.def("collect_loans", [] { return Loans::Get().CollectIfWorthwhile(); });
  module.def("forget_loans", [] { Loans::Get().Forget(); });
}

}  // namespace davit::python
