// What the `check` instructions of a kernel stand for. See compiler/ir/checks.h.

#ifndef DAVIT_COMPILER_CHECK_SITES_H_
#define DAVIT_COMPILER_CHECK_SITES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/ir.h"

namespace davit::compiler {

// How the source names a place in memory, such as `block.rows[i].cells[j].weight`.
struct Path {
  struct Subscript {
    enum class Into : uint8_t { kBuffers, kArray, kComponents };

    Into into = Into::kArray;
    bool is_signed = false;
    std::string before;  // The text since the last subscript.
    // Of its first element, from the one that the last subscript chose or else the object's start.
    uint64_t offset = 0;
    uint64_t stride = 0;
    std::optional<uint64_t> length;  // Unset if the launch decides it.
  };

  // The position of the first subscript into an array within the object.
  std::optional<size_t> Outermost() const;

  // The text before any subscript.
  const std::string& Start() const { return subscripts.empty() ? rest : subscripts[0].before; }

  std::vector<Subscript> subscripts;
  std::string rest;  // The text after them.
  // False if it starts from a pointer that is a value, so that its offsets are from no known place.
  bool is_placed = true;
};

struct CheckSite {
  // Each comment gives the operands after the condition, and the result.
  enum class Kind : uint8_t {
    kSubscript,  // (the subscripts up to one that is out of range)
    kUnwritten,  // (index) -> origin. A private variable is read before any write.
    // These four are of one scalar in a buffer or workgroup memory, and come just before the
    // access.
    kRead,             // (index, outermost subscript) -> origin
    kIdleRead,         // (index, outermost subscript). Of a part that is never used.
    kWrite,            // (index, outermost subscript, value, origin)
    kUpdate,           // (index, outermost subscript, value) -> origin
    kUse,              // (origin)
    kDivision,         // ()
    kBarrier,          // ()
    kSubgroupBarrier,  // ()
    kFence,            // ()
    kRepeat,           // (the instructions in one iteration of its loop, the loops around that)
  };
  enum class Action : uint8_t { kRead, kWrite, kAtomic };
  enum class Scope : uint8_t { kNone, kSubgroup, kWorkgroup, kDevice };
  enum class Use : uint8_t { kBranch, kAddress, kAtomic, kPrinted };

  Kind kind = Kind::kUse;
  Action action = Action::kRead;
  Use use = Use::kBranch;
  // As the source has them, for atomics and fences.
  Scope scope = Scope::kNone;
  ir::Order order = ir::Order::kRelaxed;
  bool is_volatile = false;
  ir::Op update = ir::Op::kLoad;  // An atomic's operation.
  bool has_outermost = true;      // Whether that operand says where the access goes.
  bool shares_bounds = false;     // With the scalar before, which stands for both.
  uint32_t bytes = 0;
  uint32_t subscripts = 0;                // How many are operands.
  uint32_t buffer = 0;                    // Its object's position in an array of buffers.
  ir::Access access;                      // For a subscript, only its object.
  ir::Space space = ir::Space::kPrivate;  // That object's, before any pass made it a table.
  std::shared_ptr<const Path> path;
  // If the path leads to a composite: the way on to this scalar, such as ".size[1]", and its bytes.
  std::string part;
  uint64_t part_offset = 0;
  ir::Location location;
  std::shared_ptr<const std::string> instruction;
};

// By number.
using CheckSites = std::vector<CheckSite>;

// For an optimised kernel: leaves each loop one check that it repeats, with its operands.
void WeighLoops(ir::Module& module, const CheckSites& sites);
// For one whose origins are tracked. `points[i].xyz` loads a whole vector in SPIR-V, but does not
// race with a store to `w`.
void MarkIdleReads(ir::Module& module, CheckSites& sites);
// Keeps the sites that the kernel still has, and numbers them densely, in the order of its code.
void RenumberSites(ir::Module& module, CheckSites& sites);

}  // namespace davit::compiler

#endif  // DAVIT_COMPILER_CHECK_SITES_H_
