#include "compiler/spirv/scopes.h"

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/ir/builder.h"

namespace davit::spirv {
namespace {

class ScopeRepairer {
 public:
  explicit ScopeRepairer(ir::Module& module)
      : module_(module), builder_(module), expired_(module.value_count()) {}

  void Run() {
    Find(module_.body);
    if (variables_.empty()) return;
    expired_.assign(expired_.size(), false);
    Repair(module_.body);
  }

 private:
  void Expire(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.body) {
      for (const ir::Value result : instruction.results) expired_[result.id] = true;
    }
  }

  void Find(const ir::Region& region) {
    for (const ir::Instruction& instruction : region.body) {
      for (const ir::Value operand : instruction.operands) {
        if (!expired_[operand.id] || variables_.contains(operand)) continue;
        const uint64_t bytes = ir::BytesOf(module_.TypeOf(operand));
        variables_[operand] = {.object = static_cast<uint32_t>(module_.objects.size()),
                               .extent = bytes};
        module_.objects.push_back({.name = "outlived", .size = bytes});
      }
      for (const ir::Region& inner : instruction.regions) Find(inner);
    }
    Expire(region);
  }

  void Repair(ir::Region& region) {
    std::vector<ir::Instruction> body = std::exchange(region.body, {});
    builder_.Fill(region, [&] {
      for (ir::Instruction& instruction : body) RepairInstruction(std::move(instruction));
    });
    expired_.resize(module_.value_count());
    Expire(region);
  }

  void RepairInstruction(ir::Instruction instruction) {
    builder_.set_location(instruction.location);
    for (ir::Value& operand : instruction.operands) {
      if (!expired_[operand.id]) continue;
      operand = builder_.Load(module_.TypeOf(operand), builder_.Word(0), variables_.at(operand));
    }
    for (ir::Region& inner : instruction.regions) Repair(inner);
    const ir::Values results = instruction.results;
    builder_.Append(std::move(instruction));
    for (const ir::Value result : results) {
      const auto variable = variables_.find(result);
      if (variable != variables_.end()) builder_.Store(builder_.Word(0), variable->second, result);
    }
  }

  ir::Module& module_;
  ir::Builder builder_;
  std::vector<bool> expired_;  // By value: its region has ended.
  absl::flat_hash_map<ir::Value, ir::Access> variables_;
};

}  // namespace

void RepairScopes(ir::Module& module) { ScopeRepairer(module).Run(); }

}  // namespace davit::spirv
