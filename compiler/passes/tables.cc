// Finds the tables that the reader does not: those that are global, filled element by element or
// passed to a function. Left alone, each would be filled anew in every invocation.

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "compiler/passes/passes.h"
#include "compiler/program_limits.h"

namespace davit::ir {
namespace {

struct Contents {
  bool varies = false;
  std::vector<uint8_t> bytes;
  std::vector<bool> written;
};

void NoteStore(const Module& module, const Instruction& store, Contents& contents) {
  const uint64_t size = module.ObjectOf(store).size.value_or(0);
  const std::optional<uint64_t> bits = module.ConstantOf(store.operands[1]);
  if (!bits || store.access.stride != 0 || store.access.extent > size ||
      store.operands.size() != 2 || size > compiler::kMaxValueScalars * sizeof(uint64_t)) {
    contents.varies = true;
  }
  if (contents.varies || !bits) return;
  contents.bytes.resize(size);
  contents.written.resize(size);
  for (uint32_t i = 0; i < BytesOf(module.AccessType(store)); ++i) {
    const uint64_t place = store.access.offset + i;
    const auto byte = static_cast<uint8_t>(*bits >> (8 * i));
    if (contents.written[place] && contents.bytes[place] != byte) contents.varies = true;
    contents.written[place] = true;
    contents.bytes[place] = byte;
  }
}

}  // namespace

// A load that comes before the store now sees the constant; it had no defined value.
void FindTables(Module& module) {
  std::vector<Contents> contents(module.objects.size());
  ForEachInstruction(module.body, [&](const Instruction& instruction) {
    if (instruction.op == Op::kStore && module.ObjectOf(instruction).space == Space::kPrivate) {
      NoteStore(module, instruction, contents[instruction.access.object]);
    }
  });

  absl::flat_hash_map<std::vector<uint8_t>, uint32_t> by_contents;
  std::vector<uint32_t> replacements(contents.size());
  for (uint32_t index = 0; index < contents.size(); ++index) {
    replacements[index] = index;
    if (contents[index].varies || contents[index].bytes.empty()) continue;
    const auto [first, is_new] = by_contents.emplace(contents[index].bytes, index);
    replacements[index] = first->second;
    if (!is_new) continue;
    module.objects[index].space = Space::kTable;
    module.objects[index].data = std::move(contents[index].bytes);
  }
  if (by_contents.empty()) return;

  ForEachRegion(module.body, [&](Region& region) {
    for (Instruction& instruction : region.body) {
      if (IsAccess(instruction.op))
        instruction.access.object = replacements[instruction.access.object];
    }
    std::erase_if(region.body, [&](const Instruction& instruction) {
      return instruction.op == Op::kStore && module.ObjectOf(instruction).space == Space::kTable;
    });
  });
}

}  // namespace davit::ir
