#include "backends/null/checker/ledger.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "backends/null/checker/sources.h"

namespace davit::null::check {
namespace {

// Generated code may be all one line.
std::string Shortened(absl::string_view text) {
  constexpr size_t kMostBytes = 400;
  if (text.size() <= kMostBytes) return std::string(text);
  size_t end = kMostBytes;
  // A character of UTF-8 stays whole.
  while (end != 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) --end;
  return absl::StrCat(text.substr(0, end), "...");
}

std::array<uint32_t, 3> Coordinates(uint64_t linear, uint64_t width, uint64_t height) {
  return {static_cast<uint32_t>(linear % width), static_cast<uint32_t>(linear / width % height),
          static_cast<uint32_t>(linear / width / height)};
}

}  // namespace

void Ledger::Locate(SiteId site, OwnedFinding::Site& located) const {
  SiteName name = namer_.NameOf(site);
  located.file = name.file.empty() ? std::string(launch_.kernel) : std::move(name.file);
  located.line = name.line;
  located.instruction = Shortened(name.instruction);
  if (launch_.sources != nullptr) {
    located.source = Shortened(launch_.sources->Line(located.file, located.line));
  }
}

Ledger::Place Ledger::PlaceOf(SiteId site) {
  if (site >= place_of_site_.size()) place_of_site_.resize(size_t{site} + 1);
  Place& place = place_of_site_[site];
  if (place == 0) {
    OwnedFinding::Site located;
    Locate(site, located);
    place = places_.try_emplace(PlaceKey(located), static_cast<Place>(places_.size() + 1))
                .first->second;
  }
  return place;
}

void Ledger::Add(Kind kind, const Witness& first, const Witness& second,
                 absl::FunctionRef<Finding()> describe) {
  if (!session_.options().reports(kind)) return;
  Place one = PlaceOf(first.site);
  Place other = PlaceOf(second.site);
  if (IsSymmetric(kind) && other < one) std::swap(one, other);
  const Key key = {kind, one, other};
  if (const auto found = numbers_.find(key); found != numbers_.end()) {
    ++findings_[found->second].facts.count;
    return;
  }
  uint32_t& kept = kept_[static_cast<size_t>(kind)];
  if (kept == kMostOfAKind) {
    ++left_out_;
    return;
  }
  ++kept;
  numbers_.emplace(key, findings_.size());
  Finding& finding = findings_.emplace_back(describe());
  finding.facts.kernel = std::string(launch_.kernel);
  finding.entry_point = Shortened(launch_.entry_point);
  for (OwnedFinding::Site& site : finding.facts.sites) {
    const Witness& witness = &site == finding.facts.sites.data() ? first : second;
    Locate(witness.site, site);
    site.workgroup = Coordinates(witness.invocation.workgroup, launch_.grid[0], launch_.grid[1]);
    site.invocation =
        Coordinates(witness.invocation.local, launch_.workgroup_size[0], launch_.workgroup_size[1]);
  }
}

void Ledger::DropRacesOfGuesses() {
  const auto is_guess_at = [this](const OwnedFinding::Site& one, const OwnedFinding::Site& other) {
    return one.action == "read" && other.action == "atomic" &&
           guesses_.contains(places_.at(PlaceKey(one)));
  };
  std::erase_if(findings_, [&](const Finding& finding) {
    const auto& sites = finding.facts.sites;
    return finding.kind == Kind::kRace &&
           (is_guess_at(sites[0], sites[1]) || is_guess_at(sites[1], sites[0]));
  });
}

// A read that comes too early for lack of a barrier finds its memory unwritten. That is one fault,
// and the race is its cause.
void Ledger::DropEchoesOfRaces() {
  absl::flat_hash_set<std::pair<std::string, std::string>> racing;
  for (const Finding& finding : findings_) {
    if (finding.kind != Kind::kRace) continue;
    for (const OwnedFinding::Site& site : finding.facts.sites)
      racing.emplace(PlaceKey(site), finding.facts.space);
  }
  std::erase_if(findings_, [&](const Finding& finding) {
    return finding.kind == Kind::kUninitialized &&
           racing.contains({PlaceKey(finding.facts.sites.front()), finding.facts.space});
  });
}

absl::Status Ledger::Finish() {
  DropRacesOfGuesses();
  DropEchoesOfRaces();
  return session_.Report(std::move(findings_), left_out_);
}

}  // namespace davit::null::check
