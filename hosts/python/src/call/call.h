// One call of a kernel: its arguments, matched with the signature and checked.

#ifndef DAVIT_HOSTS_PYTHON_SRC_CALL_CALL_H_
#define DAVIT_HOSTS_PYTHON_SRC_CALL_CALL_H_

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "davit/launch.hpp"
#include "hosts/python/src/buffer.h"
#include "hosts/python/src/call/operand.h"
#include "hosts/python/src/call/signature.h"
#include "hosts/python/src/lane.h"

namespace davit::python {

class Call;

// The C++ side of a davit.Launch: all of a call but its arguments.
struct Launcher {
  nb::object signature_object;
  Signature* signature = nullptr;
  LaunchPlan plan{};
  std::optional<uint64_t> count{};
  bool has_grid = false;
  bool has_block = false;
  std::optional<PyBuffer> indirect_grid{};
  std::shared_ptr<Lane> lane{};   // That of the queue that was named.
  std::unique_ptr<Call> spare{};  // Its storage serves the next call.
};

// As vectorcall passes them.
struct Arguments {
  PyObject* const* values = nullptr;
  size_t positional_count = 0;
  std::span<PyObject* const> keywords{};
};

// An array that the call must allocate.
struct Blank {
  size_t slot = 0;
  uint64_t bytes = 0;
  nb::object shape;
  // A host array that was made for the next call, and that nobody else has.
  nb::object ready{};
  uint64_t ready_address = 0;
};

// Use it in this order: Bind, ExportTo if it is queued, Check, Result, Clear.
class Call {
 public:
  explicit Call(const Launcher& owner);

  // `item` is its place in a batch.
  void Bind(const Arguments& arguments, std::optional<size_t> item = std::nullopt);
  void ExportTo(const Lane& lane);
  // Also settles `launch` and `blanks`, which stay for a next call whose arrays are laid out alike.
  void Check();
  // The arrays that the kernel writes, once each blank has its operand's `object`.
  nb::object Result() const;
  void Clear();

  [[noreturn]] void Fail(PyObject* type, const std::string& reason) const;
  [[noreturn]] void Fail(PyObject* type, size_t index, const std::string& reason) const;
  // "'x'".
  std::string NameOf(size_t index) const;

  const Launcher& launcher;
  Signature& signature;
  std::vector<Operand> operands;  // By slot.
  bool is_queued = false;
  bool is_repeat = false;  // Its arrays are laid out as those that last passed Check.
  DavitLaunchPlan launch{};
  std::vector<Blank> blanks;

  // Storage for whoever runs it.
  bool has_lasting_commands = false;  // They and `ranges` follow from the layouts alone.
  std::vector<DavitBufferRange> ranges;
  std::vector<Allocation*> used;
  std::vector<DavitCommand> commands;

 private:
  void Match(const Arguments& arguments);
  void CheckNoneIsMissing() const;
  void Take(size_t index, PyObject* value);
  void Describe(size_t slot, nb::handle value, bool needs_shape);
  [[noreturn]] void FailAsNoArray(size_t slot, nb::handle value) const;
  [[noreturn]] void FailWithUsage(const std::string& reason) const;
  [[noreturn]] void FailToRead(size_t slot, nb::python_error& cause) const;
  void ChoosePlace();
  void CheckDevice(size_t slot) const;
  void CheckType(size_t slot) const;
  void CheckLayout(size_t slot) const;
  void CheckElements(size_t slot) const;
  void CheckSize(size_t slot) const;

  std::optional<size_t> item_;
  std::vector<PyObject*> values_;  // By index; borrowed while Bind runs.
  std::vector<std::byte> parameters_;
  std::optional<std::vector<Layout>> checked_;  // By slot: those that last passed Check.
};

}  // namespace davit::python

#endif  // DAVIT_HOSTS_PYTHON_SRC_CALL_CALL_H_
