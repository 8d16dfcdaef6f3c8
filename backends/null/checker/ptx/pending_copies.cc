#include "backends/null/checker/ptx/pending_copies.h"

#include <algorithm>

namespace davit::null::check {
namespace {

constexpr uint64_t kCopiedWordBytes = 4;

}  // namespace

void PendingCopies::Cover(const Copy& copy) {
  for (uint64_t at = 0; at < copy.bytes; at += kCopiedWordBytes) by_word_[copy.offset + at] = copy;
}

void PendingCopies::Uncover(const Copy& copy) {
  for (uint64_t at = 0; at < copy.bytes; at += kCopiedWordBytes) {
    const auto last = by_word_.find(copy.offset + at);
    if (last == by_word_.end()) continue;
    if (last->second.local == copy.local && last->second.group == copy.group) by_word_.erase(last);
  }
}

void PendingCopies::Start(Copy copy) {
  Thread& thread = threads_[copy.local];
  if (++unawaited_ > kMostUnawaited) {
    for (const Copy& old : thread.copies) Uncover(old);
    unawaited_ -= thread.copies.size();
    thread.copies.clear();
  }
  copy.group = thread.commits;
  thread.copies.push_back(copy);
  Cover(copy);
}

std::vector<PendingCopies::Copy> PendingCopies::Await(uint32_t local, uint64_t kept) {
  Thread& thread = threads_[local];
  const auto end = std::ranges::find_if(
      thread.copies, [&](const Copy& copy) { return thread.commits - copy.group <= kept; });
  std::vector<Copy> done(thread.copies.begin(), end);
  thread.copies.erase(thread.copies.begin(), end);
  unawaited_ -= done.size();
  for (const Copy& copy : done) Uncover(copy);
  return done;
}

void PendingCopies::Tie(uint32_t local, std::optional<uint64_t> barrier) {
  const auto untied = untied_.extract(local);
  if (untied.empty() || !barrier) return;
  const Copy& copy = untied.mapped();
  Copy& kept = tied_[*barrier][copy.offset];
  Uncover(kept);
  kept = copy;
  Cover(copy);
}

void PendingCopies::Complete(uint64_t barrier) {
  const auto tied = tied_.extract(barrier);
  if (tied.empty()) return;
  for (const auto& [offset, copy] : tied.mapped()) Uncover(copy);
}

const PendingCopies::Copy* PendingCopies::Find(uint64_t offset, uint32_t bytes) const {
  for (uint64_t at = offset - offset % kCopiedWordBytes; at < offset + bytes;
       at += kCopiedWordBytes) {
    if (const auto found = by_word_.find(at); found != by_word_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace davit::null::check
