#include "native/executor/system_calls.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/checked.h"
#include "native/executor/addressing.h"
#include "native/executor/heap.h"
#include "native/executor/host_words.h"
#include "native/executor/machine.h"
#include "native/executor/print_format.h"
#include "native/executor/steps.h"

namespace davit::native {
namespace {

// Reads through generic addresses. After a fault it gives zeros.
class ThreadReader final : public PrintSource {
 public:
  ThreadReader(Warp& warp, uint32_t lane, uint64_t values = 0)
      : warp_(warp), lane_(lane), next_(values) {}

  uint64_t NextValue(uint32_t bytes) override {
    next_ = RoundUp(next_, bytes) + bytes;
    return Load(next_ - bytes, bytes);
  }

  std::string Text(uint64_t address, uint64_t most) override {
    std::string text;
    while (text.size() < most) {
      const uint64_t letter = Load(address + text.size(), 1);
      if (letter == 0) break;
      text.push_back(static_cast<char>(letter));
    }
    return text;
  }

 private:
  uint64_t Load(uint64_t address, uint32_t bytes) {
    if (warp_.block.fault) return 0;
    const Access access = {.alignment = static_cast<uint8_t>(bytes), .bytes = bytes};
    std::byte* const place = LocateOne(warp_, lane_, access, address);
    return place == nullptr ? 0 : LoadWord(place, bytes);
  }

  Warp& warp_;
  uint32_t lane_;
  uint64_t next_;
};

void RunPrint(const Step& step, Warp& warp, LaneMask lanes) {
  std::string text;
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t format = warp.Read(step.source())[lane];
    ThreadReader reader(warp, lane, warp.Read(step.source(1))[lane]);
    std::string own;
    warp.Write(step.result())[lane] =
        format == 0 ? UINT64_MAX : AppendPrinted(reader.Text(format, UINT64_MAX), reader, own);
    if (warp.block.fault) break;
    text += own;
  }
  // In one call, so that lines from other threads do not cut into these.
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

// Its arguments are the condition, the file, the line, the function and the size of a letter.
void RunAssertFail(const Step& step, Warp& warp, LaneMask lanes) {
  const uint32_t lane = FirstLane(lanes);
  const auto argument = [&](uint32_t index) { return warp.Read(step.source(index))[lane]; };
  const auto text = [&](uint32_t index) {
    return argument(index) == 0 ? "" : ThreadReader(warp, lane).Text(argument(index), UINT64_MAX);
  };
  const std::string function = text(3);
  warp.FailAt(
      absl::StrCat(text(1), ":", static_cast<uint32_t>(argument(2))), lane, Fault::Kind::kAssertion,
      absl::StrCat("assertion `", text(0), "` failed", function.empty() ? "" : " in ", function));
}

void RunMalloc(const Step& step, Warp& warp, LaneMask lanes) {
  const Allocation& data = warp.block.grid.launch.data;
  const uint64_t start = warp.code.program->heap_offset().value_or(0);
  for (const uint32_t lane : EachLane(lanes)) {
    const std::optional<uint64_t> offset =
        Heap(data.bytes.data() + start).Allocate(warp.Read(step.source())[lane]);
    warp.Write(step.result())[lane] = offset ? data.address + start + *offset : 0;
  }
}

void RunFree(const Step& step, Warp& warp, LaneMask lanes) {
  const Allocation& data = warp.block.grid.launch.data;
  const std::optional<uint64_t> start = warp.code.program->heap_offset();
  for (const uint32_t lane : EachLane(lanes)) {
    const uint64_t address = warp.Read(step.source())[lane];
    if (address == 0) continue;
    if (start && Heap(data.bytes.data() + *start).Free(address - data.address - *start)) continue;
    return warp.Fail(lane, Fault::Kind::kIllegalAddress,
                     absl::StrCat("free is given 0x", absl::Hex(address), ", which this program's ",
                                  "malloc did not give, or which has been freed already"));
  }
}

struct SystemCall {
  absl::string_view name;
  Handler run;
  Role role;
  size_t parameters;
};

const SystemCall* FindSystemCall(absl::string_view name) {
  static constexpr std::array<SystemCall, 4> kCalls = {{
      {"vprintf", RunPrint, Role::kPrint, 2},
      {"__assertfail", RunAssertFail, Role::kOther, 5},
      {"malloc", RunMalloc, Role::kMalloc, 1},
      {"free", RunFree, Role::kFree, 1},
  }};
  const auto* found = std::ranges::find(kCalls, name, &SystemCall::name);
  return found == kCalls.end() ? nullptr : found;
}

}  // namespace

bool IsSystemCall(absl::string_view name) { return FindSystemCall(name) != nullptr; }

void EmitSystemCall(Decoder& decoder, const Routine& routine) {
  const SystemCall* call = FindSystemCall(routine.name);
  if (call == nullptr) return decoder.Unsupported(absl::StrCat("`", routine.name, "`"));
  const Passing& passing = routine.passing;
  const auto is_word = [](FramePlace place) { return place.bytes == 4 || place.bytes == 8; };
  if (passing.parameters.size() != call->parameters || passing.results.size() > 1 ||
      !std::ranges::all_of(passing.parameters, is_word) ||
      !std::ranges::all_of(passing.results, is_word)) {
    return decoder.Malformed("is not declared as the CUDA driver has it");
  }
  Slots arguments;
  for (const FramePlace place : passing.parameters) {
    arguments.push_back(decoder.Temporary());
    EmitFrameAccess(decoder, Access::Kind::kLoad, arguments.back(), place);
  }
  const Slot result = decoder.Temporary();
  decoder.Emit({call->run, call->role}, {result}, arguments);
  for (const FramePlace place : passing.results) {
    EmitFrameAccess(decoder, Access::Kind::kStore, result, place);
  }
}

}  // namespace davit::native
