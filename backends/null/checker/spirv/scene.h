// Where the objects of a checked kernel lie in one launch, and how its source names places in them.

#ifndef DAVIT_BACKENDS_NULL_CHECKER_SPIRV_SCENE_H_
#define DAVIT_BACKENDS_NULL_CHECKER_SPIRV_SCENE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/null/checker/checker.h"
#include "backends/null/checker/terms.h"
#include "backends/null/executor/address_book.h"
#include "backends/null/executor/grid.h"
#include "compiler/check_sites.h"
#include "compiler/ir/ir.h"

namespace davit::null::check {

Space SpaceOf(const compiler::CheckSite& site);
inline bool IsAddressed(const compiler::CheckSite& site) {
  return site.space == ir::Space::kAddressed;
}

// What checking needs of a kernel, besides its steps.
struct CheckedKernel {
  CheckedKernel(const ir::Module& module, std::vector<compiler::CheckSite> its_sites);

  ir::Declarations declarations;
  std::vector<compiler::CheckSite> sites;
  // By object: whether the kernel itself accesses it. A host need not bind the others.
  std::vector<bool> accessed;
  bool has_flags = false;  // Atomic or volatile accesses, without which fences order nothing.
  bool has_swaps = false;  // Atomics that compare and swap.
};

class Scene final : public Namer {
 public:
  // Workgroup objects have positions of the checker's own, since the executor drops unread ones.
  struct Range {
    uint64_t start = 0;
    uint64_t size = 0;
  };

  // Both outlive it.
  Scene(const CheckedKernel& kernel, const Launch& launch);

  const CheckedKernel& kernel() const { return kernel_; }
  uint64_t workgroup_bytes() const { return workgroup_bytes_; }
  const Range& RangeOf(const compiler::CheckSite& site) const {
    return ranges_[site.access.object];
  }
  // The buffer that has all of these bytes, which stays until the launch ends.
  std::optional<Range> FindBuffer(uint64_t address, uint64_t bytes);

  // An access through a device address has this outermost subscript.
  void NoteSubscript(SiteId site, uint64_t address, uint64_t subscript);
  // Whether any workgroup has yet to start, and can do so only once this one has ended.
  bool HoldsBackOthers(uint64_t workgroup) const { return workgroup + 1 < workgroups_in_turn_; }

  SiteName NameOf(SiteId site) const override;
  // A private position is an offset into the site's object.
  Element ElementAt(SiteId number, Space space, uint64_t position) const override;

  // The element that the first subscripts of a site's path choose.
  Element Subscripted(const compiler::CheckSite& site, std::span<const int64_t> indices) const;
  // For an access that is not within its object. `index` and `outermost` are its operands.
  Element Outside(const compiler::CheckSite& site, uint64_t index, int64_t outermost);

 private:
  const ir::Object& ObjectOf(const compiler::CheckSite& site) const {
    return kernel_.declarations.objects[site.access.object];
  }
  Element AtOffset(const compiler::CheckSite& site, uint64_t offset) const;
  Element AtAddress(SiteId number, uint64_t address) const;

  // Where a site would have gone with an outermost subscript of zero.
  struct Base {
    uint64_t address = 0;
    bool varies = false;
  };

  const CheckedKernel& kernel_;
  const AddressBook* const addresses_;
  std::vector<Range> ranges_;  // By object.
  uint64_t workgroup_bytes_ = 0;
  const uint64_t workgroups_in_turn_;  // Zero if they run together.
  std::vector<HeldRange> held_;
  std::vector<std::optional<Base>> bases_;  // By site.
};

}  // namespace davit::null::check

#endif  // DAVIT_BACKENDS_NULL_CHECKER_SPIRV_SCENE_H_
