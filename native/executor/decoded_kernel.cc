#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "base/float_environment.h"
#include "base/status.h"
#include "native/executor/code.h"
#include "native/executor/decoder.h"
#include "native/executor/executor.h"
#include "native/executor/flow_graph.h"
#include "native/executor/inlining.h"
#include "native/executor/reach.h"
#include "native/executor/row_allocation.h"
#include "native/executor/steps.h"
#include "native/executor/system_calls.h"

namespace davit::native {
namespace {

constexpr uint64_t kMaxArgumentBytes = 32764;              // As in CUDA.
constexpr uint64_t kMaxBranchTargets = uint64_t{1} << 22;  // In all that a kernel reaches.

struct Family {
  absl::string_view opcode;
  void (*decode)(Decoder&);
};

constexpr auto kFamilies = std::to_array<Family>({
    {"ld", DecodeLoad},
    {"mov", DecodeMove},
    {"st", DecodeStore},
    {"bra", DecodeBranch},
    {"cvta", DecodeAddressConversion},
    {"activemask", DecodeActiveMask},
    {"alloca", DecodeStackOperation},
    {"applypriority", DecodeHint},
    {"atom", DecodeAtomic},
    {"bar", DecodeBarrier},
    {"barrier", DecodeBarrier},
    {"brkpt", DecodeTrap},
    {"brx", DecodeIndexedBranch},
    {"call", DecodeCall},
    {"cp", DecodeAsyncCopy},
    {"createpolicy", DecodeCachePolicy},
    {"discard", DecodeHint},
    {"elect", DecodeElection},
    {"exit", DecodeExit},
    {"fence", DecodeFence},
    {"griddepcontrol", DecodeHint},
    {"isspacep", DecodeSpaceTest},
    {"ldmatrix", DecodeTileMove},
    {"ldu", DecodeLoad},
    {"match", DecodeMatch},
    {"mbarrier", DecodeMemoryBarrier},
    {"membar", DecodeFence},
    {"mma", DecodeProduct},
    {"movmatrix", DecodeTileTransposition},
    {"nanosleep", DecodeSleep},
    {"pmevent", DecodeHint},
    {"prefetch", DecodeHint},
    {"prefetchu", DecodeHint},
    {"red", DecodeAtomic},
    {"redux", DecodeWarpReduction},
    {"ret", DecodeReturn},
    {"shfl", DecodeShuffle},
    {"stackrestore", DecodeStackOperation},
    {"stacksave", DecodeStackOperation},
    {"stmatrix", DecodeTileMove},
    {"trap", DecodeTrap},
    {"vote", DecodeVote},
    {"wmma", DecodeWmma},
});

void DecodeNode(Decoder& decoder, const FlowNode& node,
                const absl::flat_hash_map<uint32_t, Inlining>& inlinings) {
  for (uint32_t index = node.first; index < node.end && decoder.status().ok();) {
    const auto found = inlinings.find(index);
    const bool is_inlined = found != inlinings.end() && found->second.end <= node.end;
    const Instruction& instruction =
        is_inlined ? decoder.code().inlined.emplace_back(found->second.instruction)
                   : decoder.function().instructions[index];
    index = is_inlined ? found->second.end : index + 1;
    const auto* family = std::ranges::find(kFamilies, instruction.opcode, &Family::opcode);
    decoder.Begin(instruction, node);
    (family == kFamilies.end() ? DecodeComputation : family->decode)(decoder);
    decoder.End();
  }
}

void DecodeBody(Decoder& decoder, Routine& routine) {
  Code& code = decoder.code();
  const std::vector<FlowNode> nodes = OrderedFlowGraph(decoder.function());
  const auto inlinings = FindInlinings(*code.program, decoder.callable());
  std::vector<uint32_t> starts = {routine.entry};
  EmitPrologue(decoder, routine);
  if (!decoder.function().is_defined) EmitSystemCall(decoder, routine);
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    const FlowNode& node = nodes[index];
    DecodeNode(decoder, node, inlinings);
    if (node.returns) EmitReturn(decoder);
    if (node.next != kNoIndex && node.next != index + 1) EmitJump(decoder, node.next);
    starts.push_back(code.steps.size());
  }
  if (!decoder.status().ok()) return;
  ResolveBranches(code, starts);
  AllocateRows(nodes, starts, decoder.slot_count(), code.steps, routine);
}

void CheckSize(Decoder& decoder, uint64_t size, uint64_t limit, absl::string_view what) {
  if (size <= limit) return;
  decoder.Fail(absl::ResourceExhaustedError(absl::StrCat(
      "`", decoder.function().name, "` needs ", size, " ", what, "; the most is ", limit)));
}

void DescribeKernel(Decoder& decoder) {
  Code& code = decoder.code();
  const Function& kernel = decoder.function();
  if (kernel.needs_cluster) {
    decoder.Unsupported(absl::StrCat("`", kernel.name, "` needs clusters, and that"));
  }
  CheckSize(decoder, decoder.frame().argument_bytes, kMaxArgumentBytes, "bytes of parameters");
  CheckSize(decoder, decoder.reach().dynamic_shared_address, kMaxSharedBytes,
            "bytes of shared memory");
  code.argument_bytes = static_cast<uint32_t>(decoder.frame().argument_bytes);
  code.static_shared_bytes = decoder.reach().static_shared_bytes;
  code.dynamic_shared_address = decoder.reach().dynamic_shared_address;
  uint64_t threads = kMaxBlockThreads;
  for (const auto& bound : {kernel.required_threads, kernel.max_threads}) {
    if (!bound) continue;
    threads =
        std::min(threads, SaturatingMultiply(uint64_t{(*bound)[0]} * (*bound)[1], (*bound)[2]));
  }
  code.max_threads = static_cast<uint32_t>(threads);
}

absl::Status DecodeRoutine(Code& code, ConstantPool& constants, const Reach& reach,
                           uint32_t callable) {
  Decoder decoder(code, constants, reach, code.program->callables()[callable]);
  const FrameLayout& frame = decoder.frame();
  if (code.routines.empty()) DescribeKernel(decoder);
  CheckSize(decoder, std::max<uint64_t>(frame.bytes, frame.alignment), kMaxStackBytes,
            "bytes of local memory");
  code.branch_targets += CountBranchTargets(decoder.function());
  CheckSize(decoder, code.branch_targets, kMaxBranchTargets, "branch targets");
  DAVIT_RETURN_IF_ERROR(decoder.status());
  Routine routine = {.name = decoder.function().name,
                     .entry = static_cast<uint32_t>(code.steps.size()),
                     .first_row = code.rows,
                     .frame_bytes = static_cast<uint32_t>(frame.bytes),
                     .frame_alignment = frame.alignment};
  DecodeBody(decoder, routine);
  code.rows += routine.rows;
  CheckSize(decoder, code.rows, Decoder::kMaxRows, "registers at once");
  code.uses_stack |= frame.bytes != 0;
  if (!code.routines.empty()) {
    code.routine_at[LinkedProgram::AddressOfFunction(callable)] = code.routines.size();
  }
  code.routines.push_back(std::move(routine));
  return decoder.status();
}

absl::StatusOr<uint32_t> FindKernel(const LinkedProgram& program, absl::string_view symbol) {
  for (const LinkedProgram::Callable& each : program.callables()) {
    const Function& function = *program.callables()[each.definition].function;
    if (function.is_kernel && function.is_defined && function.name == symbol) {
      return each.definition;
    }
  }
  return absl::NotFoundError(absl::StrCat("the program has no kernel `", symbol, "`"));
}

}  // namespace

std::string Code::Origin(uint32_t step) const {
  const LinkedProgram::Part& part = program->part(sources[step].part);
  const Instruction* instruction = sources[step].instruction;
  return instruction == nullptr ? part.name : part.module->Origin(*instruction, part.name);
}

absl::StatusOr<std::shared_ptr<const DecodedKernel>> DecodedKernel::Decode(
    std::shared_ptr<const LinkedProgram> program, absl::string_view symbol, bool is_observed) {
  const DefaultFloatEnvironment environment;  // Literals are rounded here.
  DAVIT_ASSIGN_OR_RETURN(const uint32_t kernel, FindKernel(*program, symbol));
  const Reach reach = FindReach(*program, kernel);
  auto code = std::make_unique<Code>();
  code->program = std::move(program);
  code->is_observed = is_observed;
  code->constants.emplace_back();  // kZeroSlot.
  ConstantPool constants;
  for (const uint32_t callable : reach.callables) {
    DAVIT_RETURN_IF_ERROR(DecodeRoutine(*code, constants, reach, callable));
  }
  return std::make_shared<const DecodedKernel>(std::move(code));
}

DecodedKernel::DecodedKernel(std::unique_ptr<const Code> code) : code_(std::move(code)) {}

DecodedKernel::~DecodedKernel() = default;

const LinkedProgram& DecodedKernel::program() const { return *code_->program; }

uint32_t DecodedKernel::argument_bytes() const { return code_->argument_bytes; }

uint64_t DecodedKernel::static_shared_bytes() const { return code_->static_shared_bytes; }

uint32_t DecodedKernel::max_threads() const { return code_->max_threads; }

}  // namespace davit::native
