#include "backends/null/command_list.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/common/objects.h"
#include "backends/common/work.h"
#include "backends/null/buffer.h"
#include "backends/null/checker/written.h"
#include "backends/null/rounds.h"
#include "base/status.h"

namespace davit::null {
namespace {

absl::Status Execute(const backend::DispatchCommand& dispatch, Helpers helpers) {
  absl::InlinedVector<std::span<std::byte>, 8> buffers;
  for (const backend::BufferRange& range : dispatch.bindings) buffers.push_back(BytesOf(range));
  return RunRounds(*dispatch.pipeline, dispatch.launch, buffers, BytesOf(dispatch.indirect_grid),
                   helpers);
}

absl::Status Execute(const backend::CopyCommand& copy, Helpers /*helpers*/) {
  // Two imports may be the same memory.
  std::memmove(BytesOf(copy.target).data(), BytesOf(copy.source).data(), copy.source.size);
  check::NoteCopied(BytesOf(copy.source), BytesOf(copy.target).data());
  return absl::OkStatus();
}

absl::Status Execute(const backend::FillCommand& fill, Helpers /*helpers*/) {
  uint32_t word = fill.pattern;
  for (uint32_t bytes = fill.pattern_bytes; bytes < sizeof(word); bytes *= 2) {
    word |= word << (8 * bytes);
  }
  std::array<uint32_t, 256> block;
  block.fill(word);
  const std::span<std::byte> target = BytesOf(fill.target);
  for (size_t done = 0; done < target.size(); done += sizeof(block)) {
    std::memcpy(&target[done], block.data(), std::min(sizeof(block), target.size() - done));
  }
  check::NoteWritten(target);
  return absl::OkStatus();
}

absl::Status Execute(const backend::TimestampCommand& timestamp, Helpers /*helpers*/) {
  const int64_t now =
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  std::memcpy(BytesOf(timestamp.target).data(), &now, sizeof(now));
  check::NoteWritten(BytesOf(timestamp.target).first(sizeof(now)));
  return absl::OkStatus();
}

absl::Status Execute(const backend::EmptyCommand& /*empty*/, Helpers /*helpers*/) {
  return absl::OkStatus();
}

absl::Status Execute(const backend::ReplayCommand& /*replay*/, Helpers /*helpers*/) {
  return absl::UnimplementedError("null: libdavit replays this backend's lists");
}

}  // namespace

absl::Status CommandList::Run(Helpers helpers) const {
  for (const backend::KeptCommand& command : commands_) {
    DAVIT_RETURN_IF_ERROR(
        std::visit([&](const auto& kind) { return Execute(kind, helpers); }, command.get()));
  }
  return absl::OkStatus();
}

}  // namespace davit::null
