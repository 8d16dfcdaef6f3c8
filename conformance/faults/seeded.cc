#include "conformance/faults/seeded.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/embedded.h"
#include "davit/davit.hpp"

namespace davit::conformance {
namespace {

std::vector<std::string> WordsOfLine(const std::string& line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

bool IsDirective(const std::vector<std::string>& words, std::string_view name) {
  return words.size() > 2 && (words[0] == "//" || words[0] == ";") && words[1] == name;
}

void ApplySetting(const std::string& setting, SeededCase& seeded) {
  const std::string value = setting.substr(setting.find('=') + 1);
  const size_t comma = value.find(',');
  const auto x = static_cast<uint32_t>(std::stoul(value));
  const auto y =
      comma == std::string::npos ? 1 : static_cast<uint32_t>(std::stoul(value.substr(comma + 1)));
  if (setting.starts_with("grid=")) {
    seeded.grid = {x, y};
  } else if (setting.starts_with("block=")) {
    seeded.block = {x, y};
  } else if (setting.starts_with("shared=")) {
    seeded.shared_bytes = x;
  } else if (setting.starts_with("budget=")) {
    seeded.step_budget = x;
  } else {
    throw std::logic_error(seeded.file + ": there is no setting " + setting);
  }
}

ExpectedSite ReadExpectedSite(const std::vector<std::string>& words) {
  ExpectedSite site = {.kind = words.at(2), .action = words.at(3)};
  const auto by = std::ranges::find(words, "by");
  if (by != words.end()) site.invocations.assign(by + 1, words.end());
  if (by - words.begin() == 4) return site;
  site.space = words.at(4);
  const std::string& element = words.at(5);
  const size_t bracket = element.find('[');
  site.variable = element.substr(0, bracket);
  if (bracket != std::string::npos) {
    site.index = element.substr(bracket + 1, element.size() - bracket - 2);
  }
  return site;
}

// An invocation's number within its workgroup, and within the launch.
struct InvocationNumbers {
  int64_t thread = 0;
  int64_t id = 0;
};

InvocationNumbers NumbersOf(const SeededCase& seeded, const CheckSite& site) {
  const int64_t thread = site.invocation[0] + int64_t{seeded.block[0]} * site.invocation[1];
  const int64_t workgroup = site.workgroup[0] + int64_t{seeded.grid[0]} * site.workgroup[1];
  return {thread, thread + workgroup * seeded.block[0] * seeded.block[1]};
}

int64_t SumOfTerms(const std::string& sum, InvocationNumbers numbers) {
  if (sum.empty()) return 0;
  const size_t sign = sum.find_last_of("+-");
  if (sign != std::string::npos) {
    const int64_t last = SumOfTerms(sum.substr(sign + 1), numbers);
    return SumOfTerms(sum.substr(0, sign), numbers) + (sum[sign] == '+' ? last : -last);
  }
  if (sum == "thread") return numbers.thread;
  return sum == "id" ? numbers.id : std::stoll(sum);
}

bool PatternAllows(const std::string& pattern, int64_t value, InvocationNumbers numbers) {
  if (pattern == "*") return true;
  const size_t dots = pattern.find("..");
  if (dots == std::string::npos) return value == SumOfTerms(pattern, numbers);
  return value >= std::stoll(pattern) && value <= std::stoll(pattern.substr(dots + 2));
}

// Without line information, the instruction must have the operation that the line has.
bool IsAtExpectedPlace(const SeededCase& seeded, const ExpectedSite& expected,
                       const CheckSite& site) {
  if (site.file != seeded.file) return false;
  if (site.line != 0) {
    return site.line == expected.line && WordsOfLine(site.source) == WordsOfLine(expected.code);
  }
  return std::ranges::any_of(WordsOfLine(expected.code), [&](const std::string& word) {
    return word.starts_with("Op") && site.instruction.find(word) != std::string::npos;
  });
}

std::string SiteMismatch(const SeededCase& seeded, const ExpectedSite& expected,
                         const CheckFinding& finding, const CheckSite& site) {
  const InvocationNumbers numbers = NumbersOf(seeded, site);
  const auto is_invocation = [&](const std::string& pattern) {
    return PatternAllows(pattern, numbers.id, numbers);
  };
  const std::string wanted = "the " + expected.action + " on line " + std::to_string(expected.line);
  if (finding.kind != expected.kind) return "its kind is not " + expected.kind;
  if (site.action != expected.action || !IsAtExpectedPlace(seeded, expected, site)) {
    return "it lacks " + wanted;
  }
  if (!expected.invocations.empty() && std::ranges::none_of(expected.invocations, is_invocation)) {
    return wanted + " is not by invocation " + std::to_string(numbers.id);
  }
  if (expected.space.empty()) return "";
  if (finding.space != expected.space || finding.variable != expected.variable) {
    return wanted + " is of " + expected.space + " " + expected.variable;
  }
  const bool has_index =
      expected.index.empty()
          ? finding.index.value_or(0) == 0
          : finding.index && PatternAllows(expected.index, *finding.index, numbers);
  return has_index ? "" : wanted + " has the index [" + expected.index + "]";
}

std::string MismatchInOrder(const SeededCase& seeded, const CheckFinding& finding,
                            const std::vector<CheckSite>& sites) {
  std::string mismatch;
  for (size_t i = 0; i < sites.size() && mismatch.empty(); ++i) {
    mismatch = SiteMismatch(seeded, seeded.sites[i], finding, sites[i]);
  }
  return mismatch;
}

}  // namespace

std::vector<SeededCase> SeededCasesIn(const EmbeddedFile& file) {
  const std::filesystem::path path = file.path;
  const bool is_native = path.extension() == ".cu" || path.extension() == ".ptx";
  std::vector<SeededCase> cases;
  std::vector<ExpectedSite> unplaced;
  std::string opening;  // With an empty line for each line of the cases so far.
  std::istringstream lines{std::string(file.text)};
  uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::vector<std::string> words = WordsOfLine(line);
    if (IsDirective(words, "CASE")) {
      cases.push_back({.file = path.filename(),
                       .name = words[2],
                       .source = is_native ? std::string(file.text) : opening,
                       .is_native = is_native});
      for (size_t i = 3; i < words.size(); ++i) ApplySetting(words[i], cases.back());
    } else if (IsDirective(words, "SAYS")) {
      cases.at(cases.size() - 1).word = words[2];
    } else if (IsDirective(words, "EXPECT")) {
      unplaced.push_back(ReadExpectedSite(words));
    } else {
      for (ExpectedSite& site : unplaced) {
        site.line = number;
        site.code = line;
        cases.at(cases.size() - 1).sites.push_back(site);
      }
      unplaced.clear();
    }
    opening += cases.empty() ? line + "\n" : "\n";
    if (!cases.empty() && !is_native) cases.back().source += line + "\n";
  }
  return cases;
}

std::string Mismatch(const SeededCase& seeded, const CheckFinding& finding) {
  const std::vector<CheckSite>& sites = finding.sites;
  if (sites.size() != seeded.sites.size()) {
    return "it should have " + std::to_string(seeded.sites.size()) + " sites";
  }
  if (finding.message.find(seeded.word) == std::string::npos) return "it should say " + seeded.word;
  std::string mismatch = MismatchInOrder(seeded, finding, sites);
  if (finding.kind != DAVIT_CHECK_RACE || sites.size() != 2) return mismatch;
  if (NumbersOf(seeded, sites[0]).id == NumbersOf(seeded, sites[1]).id) {
    return "an invocation cannot race with itself";
  }
  // Either access may have come first.
  const std::string reversed = MismatchInOrder(seeded, finding, {sites[1], sites[0]});
  return mismatch.empty() || reversed.empty() ? "" : mismatch + "; or else " + reversed;
}

}  // namespace davit::conformance
