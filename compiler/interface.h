// What a program offers its host.

#ifndef DAVIT_COMPILER_INTERFACE_H_
#define DAVIT_COMPILER_INTERFACE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "davit/abi_base.h"
#include "davit/abi_plan.h"

namespace davit::compiler {

// Of a whole program, before specialisation.
struct Summary {
  struct Constant {
    uint32_t id = 0;
    std::string name;
    uint32_t scalar_type = DAVIT_TYPE_MIXED;
    uint64_t default_bits = 0;
  };

  std::vector<std::string> entry_points;  // The compute ones.
  std::vector<Constant> constants;        // By id.
};

// For the arrays of buffers that a program declares with no length, by set and binding.
using ArrayLengths = std::map<std::pair<uint32_t, uint32_t>, uint64_t>;

// Makes the array at a plan's binding long enough for it.
inline void CoverBinding(const DavitBinding& binding, ArrayLengths& lengths) {
  if (binding.role == DAVIT_ROLE_SHARED) return;
  uint64_t& length = lengths[{binding.set, binding.binding}];
  length = std::max(length, uint64_t{binding.array_index} + 1);
}

// Of one specialised entry point. Fields mean what they do in abi_plan.h.
struct Interface {
  // One declared buffer, or all those that alias one binding.
  struct Binding {
    std::string name;
    std::vector<std::string> aliases;
    std::string origin;
    uint32_t set = 0;
    uint32_t binding = 0;
    uint32_t array_index = 0;
    bool uniform = false;
    bool declared_write_only = false;
    // DavitAccess bits. Asking for the length counts as a read only if nothing else is done.
    uint32_t access = 0;
    uint32_t scalar_type = DAVIT_TYPE_MIXED;
    uint32_t alignment = 1;
    uint64_t element_size = 0;
    uint64_t fixed_bytes = 0;
  };

  struct Parameter {
    std::string name;
    uint32_t scalar_type = DAVIT_TYPE_MIXED;
    uint32_t offset = 0;
    uint32_t count = 0;
    uint32_t stride = 0;
  };

  struct WorkgroupVariable {
    std::string name;
    uint32_t scalar_type = DAVIT_TYPE_MIXED;
    uint64_t element_size = 0;  // Zero unless it is an array that a launch can size.
    uint64_t bytes = 0;         // What it adds to static workgroup memory; zero if unused.
  };

  std::string entry_point;
  std::vector<Binding> bindings;  // By set, binding and array index.
  // The arrays of buffers that are used, and whose lengths neither the program nor the host gave.
  std::vector<Binding> unsized_arrays;
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  std::vector<WorkgroupVariable> workgroup_variables;  // In the program's order.
  std::array<uint32_t, 3> workgroup_size = {};
  std::array<uint32_t, 3> workgroup_size_ids = {DAVIT_NONE, DAVIT_NONE, DAVIT_NONE};
  std::vector<std::string> capabilities;  // The DAVIT_CAP_ names that a device needs to run it.
};

}  // namespace davit::compiler

#endif  // DAVIT_COMPILER_INTERFACE_H_
