// Adds checks to a kernel as it is read, before any pass can hide a fault.

#ifndef DAVIT_COMPILER_SPIRV_CHECKS_H_
#define DAVIT_COMPILER_SPIRV_CHECKS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "compiler/check_sites.h"
#include "compiler/spirv/context.h"

namespace davit::spirv {

// Each check is appended to the current region, with a site at the current instruction.
class Checks {
 public:
  using Site = compiler::CheckSite;

  Checks(Context& context, compiler::CheckSites& sites);

  void Begin(const Instruction& instruction);

  // checks.cc

  // For the instruction that has begun: its divisors, its condition, or the order that it gives.
  void CheckOperands();
  void CheckUse(ir::Value value, Site::Use use);
  // A site for the loop whose header has begun, and its check at the end of each iteration.
  void NoteLoop(Id header);
  void CheckRepeat(Id header);
  void Add(Site site);
  // An uninitialised value in place of each.
  ir::Values Undefined(ir::Values scalars);

  // checks_of_memory.cc

  void Declare(const Instruction& variable, Pointer& pointer);
  // Checks the subscripts of a pointer, through which the next accesses go. Their sites start as
  // `site`.
  void Reach(const Pointer& pointer, const Site& site);
  void ReachAtomically(const Pointer& pointer, ir::Op op, Id scope);
  // The next access is of this scalar of what the pointer points to.
  void ReachScalar(uint64_t position) { reached_.scalar = position; }
  // These append the access of one scalar too.
  ir::Value Load(ir::Type type, ir::Value index, const ir::Access& access);
  void Store(ir::Value index, const ir::Access& access, ir::Value value);
  ir::Values Atomic(ir::Instruction atomic);
  // A store has reached all of the pointer's type.
  void NoteFilled(const Pointer& pointer);

 private:
  // For each scalar of a private variable, `object` has the lifetime in which it was last written.
  struct Stamps {
    uint32_t object = 0;
    uint32_t scale = 1;
    ir::Value lifetime;
    const ir::Region* region = nullptr;  // Of the declaration.
  };

  struct Reached {
    Site site;
    absl::InlinedVector<uint32_t, 1> objects;
    View view;
    std::optional<uint64_t> scalar;
    ir::Values indices;
    ir::Value in_range;
    ir::Value outermost;
    ir::Value last_index;
    ir::Access last_access;
  };

  uint32_t Number(Site site);
  Site::Scope ScopeOf(Id scope) const;
  void CheckDivisor(Id divisor);
  void CheckOrder(const Instruction& instruction);

  void CheckComponent(Id vector, Id component, Site::Action action);
  ir::Value NewLifetime();
  // Whether invocations share the object, so that the observer must see its accesses.
  bool IsShared(uint32_t object) const;
  uint32_t NumberOfAccess(Site::Kind kind, ir::Type type, ir::Value index,
                          const ir::Access& access);
  ir::Value OriginOfLoad(ir::Type type, ir::Value index, const ir::Access& access);

  Context& context_;
  ir::Builder& builder_;
  compiler::CheckSites& sites_;
  const Instruction* instruction_ = nullptr;
  std::shared_ptr<const std::string> description_;  // Of that, once a site has needed it.
  absl::flat_hash_map<Id, uint32_t> loops_;         // Sites, by header.
  absl::flat_hash_map<uint32_t, Stamps> stamps_;    // By object.
  const ir::Access lifetimes_;                      // Counts them.
  absl::flat_hash_set<uint32_t> read_objects_;
  Reached reached_;
};

}  // namespace davit::spirv

#endif  // DAVIT_COMPILER_SPIRV_CHECKS_H_
