// Calls and the stack. Each thread has its own, so lanes may call and return apart.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

constexpr uint64_t kCallBytes = 16;  // What a call itself counts against the stack.

// The new memory is zero.
bool GrowStack(Warp& warp, uint32_t lane, uint64_t top) {
  ThreadStack& stack = warp.stacks[lane];
  const uint64_t books = stack.calls.size() * kCallBytes + stack.saved.size() * sizeof(uint64_t);
  if (SaturatingAdd(top, books) > kMaxStackBytes) {
    warp.Fail(lane, Fault::Kind::kStackOverflow,
              absl::StrCat("the thread's stack overflows its ", kMaxStackBytes, " bytes"));
    return false;
  }
  stack.memory.resize(top);
  return true;
}

void Pass(ThreadStack& stack, const std::vector<FramePlace>& from, uint64_t from_frame,
          const std::vector<FramePlace>& to, uint64_t to_frame) {
  for (size_t i = 0; i < from.size(); ++i) {
    const uint32_t bytes = std::min(from[i].bytes, to[i].bytes);
    if (bytes == 0) continue;
    std::memcpy(&stack.memory[to_frame + to[i].offset], &stack.memory[from_frame + from[i].offset],
                bytes);
  }
}

bool EnterRoutine(Warp& warp, uint32_t lane, const Passing& site, uint32_t routine) {
  const Routine& callee = warp.code.routines[routine];
  ThreadStack& stack = warp.stacks[lane];
  const bool is_active = std::any_of(stack.calls.rbegin(), stack.calls.rend(),
                                     [&](const auto& call) { return call.routine == routine; });
  const ThreadStack::Call call = {warp.path.step, routine,
                                  static_cast<uint32_t>(warp.Read(kFrameSlot)[lane]),
                                  static_cast<uint32_t>(stack.memory.size()), is_active};
  const uint64_t frame = RoundUp(call.caller_top, callee.frame_alignment);
  if (!GrowStack(warp, lane, frame + callee.frame_bytes)) return false;
  stack.calls.push_back(call);
  for (uint32_t i = 0; is_active && i < callee.rows; ++i) {
    stack.saved.push_back(warp.Read(callee.first_row + i)[lane]);
  }
  for (const Slot slot : callee.zeroed) warp.Write(slot)[lane] = 0;
  Pass(stack, site.parameters, call.caller_frame, callee.passing.parameters, frame);
  warp.Write(kFrameSlot)[lane] = frame;
  return true;
}

// Its source is the function's address, and `immediate` is one of Code::calls.
void RunCall(const Step& step, Warp& warp, LaneMask lanes) {
  const Passing& site = warp.code.calls[step.immediate];
  warp.Tick();
  while (lanes != 0) {
    const uint64_t address = warp.Read(step.source())[FirstLane(lanes)];
    const auto found = warp.code.routine_at.find(address);
    const Routine* callee =
        found == warp.code.routine_at.end() ? nullptr : &warp.code.routines[found->second];
    if (callee == nullptr || callee->passing.parameters.size() != site.parameters.size() ||
        (!site.results.empty() && callee->passing.results.size() != site.results.size())) {
      return warp.Fail(FirstLane(lanes), Fault::Kind::kIllegalInstruction,
                       absl::StrCat("a call to 0x", absl::Hex(address), " finds no function there ",
                                    "with the call's parameters and results"));
    }
    const LaneMask same = warp.LanesEqual(step.source(), lanes, static_cast<uint32_t>(address));
    for (const uint32_t lane : EachLane(same)) {
      if (!EnterRoutine(warp, lane, site, found->second)) return;
    }
    warp.MakeReady({warp.Detach(same).depth + 1, callee->entry, same});
    lanes &= ~same;
  }
}

// Gives the step to go back to.
uint32_t LeaveRoutine(Warp& warp, uint32_t lane) {
  ThreadStack& stack = warp.stacks[lane];
  const ThreadStack::Call call = stack.calls.back();
  const Routine& callee = warp.code.routines[call.routine];
  const Passing& site = warp.code.calls[warp.code.steps[call.return_step - 1].immediate];
  const uint64_t frame = std::exchange(warp.Write(kFrameSlot)[lane], call.caller_frame);
  if (!site.results.empty()) {
    Pass(stack, callee.passing.results, frame, site.results, call.caller_frame);
  }
  for (uint32_t i = call.saved_rows ? callee.rows : 0; i-- > 0; stack.saved.pop_back()) {
    warp.Write(callee.first_row + i)[lane] = stack.saved.back();
  }
  stack.memory.resize(call.caller_top);
  stack.calls.pop_back();
  return call.return_step;
}

void RunReturn(const Step&, Warp& warp, LaneMask lanes) {
  Path back = {.depth = warp.Detach(lanes).depth - 1};
  for (const uint32_t lane : EachLane(lanes)) {
    const uint32_t step = LeaveRoutine(warp, lane);
    if (back.lanes != 0 && step != back.step) warp.MakeReady(std::exchange(back, {back.depth}));
    back.step = step;
    back.lanes |= LaneBit(lane);
  }
  warp.MakeReady(back);
}

// For these two, the source has `mode` bytes. `immediate` is the alignment, or the frame's size.
void RunAllocate(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t address = RoundUp(warp.stacks[lane].memory.size(), step.immediate);
    const uint64_t bytes = LowBytes(warp.Read(step.source())[lane], step.mode);
    if (!GrowStack(warp, lane, SaturatingAdd(address, bytes))) return;
    warp.Write(step.result())[lane] = address;
  }
}

void RunRestoreStack(const Step& step, Warp& warp, LaneMask lanes) {
  for (const uint32_t lane : EachLane(lanes)) {
    std::vector<std::byte>& memory = warp.stacks[lane].memory;
    const uint64_t top = LowBytes(warp.Read(step.source())[lane], step.mode);
    if (top < warp.Read(kFrameSlot)[lane] + step.immediate || top > memory.size()) {
      return warp.Fail(lane, Fault::Kind::kIllegalAddress,
                       "stackrestore has a value that stacksave did not give in this call");
    }
    memory.resize(top);
  }
}

// Moves a register, a vector of them or a constant to or from `offset` in the frame. Gives its
// size.
uint32_t MoveThroughFrame(Decoder& decoder, Access::Kind kind, const Operand& operand,
                          Type constant_type, uint64_t offset) {
  const bool is_vector = operand.kind == Operand::Kind::kVector;
  const Operand& first = is_vector ? operand.parts.front() : operand;
  const Type type = first.kind == Operand::Kind::kRegister
                        ? decoder.function().registers[first.index].type
                        : constant_type;
  const auto count = static_cast<uint32_t>(is_vector ? operand.parts.size() : 1);
  if (uint64_t{BytesOf(type)} * count > kPassedRegisterBytes) {
    decoder.Unsupported("passing more than 16 bytes in one .reg parameter");
    return 0;
  }
  FramePlace place = {static_cast<uint32_t>(offset), std::min(BytesOf(type), 8U)};
  for (const Slot slot : kind == Access::Kind::kLoad ? decoder.Results(operand, type, count)
                                                     : decoder.Sources(operand, type, count)) {
    EmitFrameAccess(decoder, kind, slot, place);
    place.offset += place.bytes;
  }
  return BytesOf(type) * count;
}

// Those of the function's own parameters or results that are registers.
void MoveFormals(Decoder& decoder, Access::Kind kind, const std::vector<uint32_t>& formals) {
  for (const uint32_t index : formals) {
    const Variable& variable = decoder.function().variables[index];
    if (variable.space != Space::kRegister) continue;
    Operand registers = {.kind = Operand::Kind::kVector};
    for (uint32_t i = 0; i < variable.bytes / BytesOf(variable.type); ++i) {
      registers.parts.push_back(
          {.kind = Operand::Kind::kRegister, .index = variable.register_index + i});
    }
    MoveThroughFrame(decoder, kind, registers, variable.type, decoder.frame().offsets[index]);
  }
}

FramePlace PlaceOfVariable(const Decoder& decoder, uint32_t index) {
  return {static_cast<uint32_t>(decoder.frame().offsets[index]),
          static_cast<uint32_t>(decoder.function().variables[index].bytes)};
}

// Null if it is no variable, and so is passed through FrameLayout::passed_registers.
std::optional<FramePlace> PlaceOfPassed(Decoder& decoder, const Operand& operand) {
  if (operand.kind != Operand::Kind::kLocal) return std::nullopt;
  if (decoder.function().variables[operand.index].space != Space::kParam ||
      decoder.frame().is_argument[operand.index]) {
    decoder.Malformed("passes a variable that is not a .param of its own");
  }
  return PlaceOfVariable(decoder, operand.index);
}

// Null for an indirect call.
const Function* CheckedCallee(Decoder& decoder, const CallOperands& call) {
  if (call.callee->kind != Operand::Kind::kFunction) return nullptr;
  const LinkedProgram& program = *decoder.code().program;
  const Function& callee =
      *program.callables()[program.CallableOf(decoder.callable().part, *call.callee)].function;
  if (callee.is_kernel) decoder.Malformed(absl::StrCat("names the kernel `", callee.name, "`"));
  if (callee.parameters.size() == call.arguments.size() &&
      (call.results.empty() || callee.results.size() == call.results.size())) {
    return &callee;
  }
  decoder.Malformed(absl::StrCat("has ", call.arguments.size(), " arguments and ",
                                 call.results.size(), " results, but `", callee.name, "` has ",
                                 callee.parameters.size(), " and ", callee.results.size()));
  return nullptr;
}

}  // namespace

CallOperands SplitCall(const Instruction& call) {
  std::span<const Operand> rest = call.operands;
  const auto take_list = [&]() -> std::span<const Operand> {
    if (rest.empty() || rest.front().kind != Operand::Kind::kList) return {};
    const Operand& list = rest.front();
    rest = rest.subspan(1);
    return list.parts;
  };
  CallOperands operands = {.results = take_list()};
  if (rest.empty()) return {};
  operands.callee = &std::exchange(rest, rest.subspan(1)).front();
  operands.arguments = take_list();
  return operands;
}

void DecodeCall(Decoder& decoder) {
  decoder.Take("uni");
  decoder.ExpectOperands(1, 4);
  const CallOperands call = SplitCall(decoder.instruction());
  if (call.callee == nullptr) return decoder.Malformed("names no function");
  const Function* callee = CheckedCallee(decoder, call);
  Passing site;
  auto spare = static_cast<uint32_t>(decoder.frame().passed_registers);
  const auto place_of = [&](const Operand& operand) {
    if (const std::optional<FramePlace> place = PlaceOfPassed(decoder, operand)) return *place;
    return FramePlace{std::exchange(spare, spare + kPassedRegisterBytes), kPassedRegisterBytes};
  };
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    FramePlace& place = site.parameters.emplace_back(place_of(call.arguments[i]));
    if (call.arguments[i].kind == Operand::Kind::kLocal) continue;
    const Type type =
        callee == nullptr ? Type::kB64 : callee->variables[callee->parameters[i]].type;
    place.bytes =
        MoveThroughFrame(decoder, Access::Kind::kStore, call.arguments[i], type, place.offset);
  }
  for (const Operand& result : call.results) site.results.push_back(place_of(result));
  Code& code = decoder.code();
  decoder.Emit({RunCall, Role::kCall}, {}, {decoder.Source(*call.callee, Type::kU64)}).immediate =
      code.calls.size();
  for (size_t i = 0; i < call.results.size(); ++i) {
    if (call.results[i].kind == Operand::Kind::kLocal) continue;
    MoveThroughFrame(decoder, Access::Kind::kLoad, call.results[i], Type::kB64,
                     site.results[i].offset);
  }
  code.calls.push_back(std::move(site));
  code.uses_stack = true;
}

void EmitPrologue(Decoder& decoder, Routine& routine) {
  const Function& function = decoder.function();
  for (const uint32_t index : function.parameters) {
    const Variable& variable = function.variables[index];
    if (variable.bytes == 0) decoder.Unsupported("a parameter with no length");
    if (function.is_kernel && variable.space != Space::kParam) {
      decoder.Malformed("is a kernel, so each of its parameters must be a .param");
    }
    routine.passing.parameters.push_back(PlaceOfVariable(decoder, index));
  }
  for (const uint32_t index : function.results) {
    routine.passing.results.push_back(PlaceOfVariable(decoder, index));
  }
  if (function.is_defined) MoveFormals(decoder, Access::Kind::kLoad, function.parameters);
}

void EmitReturn(Decoder& decoder) {
  const Function& function = decoder.function();
  if (function.is_kernel) return EmitExit(decoder);
  if (function.is_defined) MoveFormals(decoder, Access::Kind::kStore, function.results);
  decoder.Emit({RunReturn, Role::kReturn}, {}, {});
}

void DecodeReturn(Decoder& decoder) {
  decoder.Take("uni");
  decoder.ExpectOperands(0);
  EmitReturn(decoder);
}

void DecodeStackOperation(Decoder& decoder) {
  const absl::string_view opcode = decoder.instruction().opcode;
  const Type type = decoder.TakeType();
  if (type != Type::kU32 && type != Type::kU64) return decoder.Unsupported();
  decoder.code().uses_stack = true;
  const bool allocates = opcode == "alloca";
  decoder.ExpectOperands(allocates ? 2 : 1, allocates ? 3 : 1);
  uint64_t alignment = allocates ? 8 : 1;
  if (decoder.operand_count() == 3) {
    alignment = decoder.operand(2).bits;
    if (!std::has_single_bit(alignment)) decoder.Malformed("needs a power of two to align to");
  }
  // stacksave is an alloca of nothing.
  const bool restores = opcode == "stackrestore";
  Step& step =
      restores ? decoder.Emit({RunRestoreStack, Role::kRestoreStack}, {}, {decoder.Source(0, type)})
               : decoder.Emit({RunAllocate, Role::kAllocateStack}, {decoder.Result(0)},
                              {allocates ? decoder.Source(1, type) : kZeroSlot});
  step.immediate = restores ? decoder.frame().bytes : alignment;
  step.mode = BytesOf(type);
}

}  // namespace davit::native
