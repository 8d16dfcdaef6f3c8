// Random control flow as IR text, for the executor's tests.

#ifndef DAVIT_BACKENDS_NULL_EXECUTOR_RANDOM_KERNEL_H_
#define DAVIT_BACKENDS_NULL_EXECUTOR_RANDOM_KERNEL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace davit::null {

// Writes random nests of constructs with exits to any level. A lane folds each value that it
// observes into its own word of the output, so the word tells the whole path that it took.
class RandomKernel {
 public:
  explicit RandomKernel(uint32_t seed, bool with_subgroups = false)
      : random_(seed), with_subgroups_(with_subgroups) {}

  std::string Write(uint32_t lanes) && {
    text_ = absl::StrCat("workgroup_size ", lanes, " 1 1\nbuffer @out slot 0\n",
                         "%lane:i32 = local_id i32(0)\n%count:i32 = group_count i32(0)\n");
    return WriteBody({"%lane", "%count", "i32(3)", "i32(6)"});
  }

  // For a row of workgroups, which take different paths. %lane is counted over all of them.
  std::string WriteForGrid(uint32_t lanes) && {
    text_ = absl::StrCat("workgroup_size ", lanes, " 1 1\nbuffer @out slot 0\n",
                         "%own:i32 = local_id i32(0)\n%group:i32 = group_id i32(0)\n",
                         "%count:i32 = group_count i32(0)\n%first:i32 = mul %group, i32(", lanes,
                         ")\n%lane:i32 = add %first, %own\n");
    return WriteBody({"%own", "%count", "%group", "i32(3)"});
  }

 private:
  struct Open {
    std::string label;
    uint32_t results;
  };

  std::string WriteBody(std::vector<std::string> visible) {
    visible_ = std::move(visible);
    open_ = {{"$0", 0}};
    WriteStatements(2 + Below(3));
    return text_ + "exit $0\n";
  }

  uint32_t Below(size_t count) { return static_cast<uint32_t>(random_() % count); }
  std::string Name(const char* sigil) { return absl::StrCat(sigil, ++names_); }

  // Prefers the recent, which are the likeliest to share a register.
  std::string Any() {
    const size_t reach = Below(2) == 0 ? 4 : visible_.size();
    return visible_[visible_.size() - 1 - Below(reach)];
  }

  std::string List(uint32_t count) {
    std::string list;
    for (uint32_t i = 0; i < count; ++i) absl::StrAppend(&list, i == 0 ? " " : ", ", Any());
    return list;
  }

  std::string Compute(const char* op, const std::string& left, const std::string& right,
                      const char* type = "i32") {
    std::string name = Name("%");
    absl::StrAppend(&text_, name, ":", type, " = ", op, " ", left, ", ", right, "\n");
    return name;
  }

  void Observe(const std::string& value) {
    const std::string before = Name("%");
    absl::StrAppend(&text_, before, ":i32 = load @out[%lane * 4 + 0] within 4\n");
    const std::string after = Compute("add", Compute("mul", before, "i32(31)"), value);
    absl::StrAppend(&text_, "store @out[%lane * 4 + 0] within 4 ", after, "\n");
  }

  void WriteSubgroupOperation() {
    constexpr std::array kShuffles = {"shuffle", "shuffle.xor", "shuffle.up", "shuffle.down"};
    const std::string value = Any();
    const std::string result = Name("%");
    const uint32_t kind = Below(5);
    std::string operation = absl::StrCat(kShuffles[Below(4)], " ", value, ", ");
    operation += Any();
    if (kind == 0) operation = "ballot true";
    if (kind == 1) operation = "ballot " + Compute("ult", value, "%lane", "bool");
    if (kind == 2) operation = absl::StrCat("reduce add ", value, ", i32(", 1 << Below(6), ")");
    if (kind == 3) operation = "scan add " + value;
    absl::StrAppend(&text_, result, ":i32 = ", operation, "\n");
    visible_.push_back(result);
    Observe(result);
  }

  void WriteStatements(uint32_t count) {
    constexpr std::array kOperations = {"add", "mul", "xor", "ushr", "sub"};
    for (uint32_t i = 0; i < count; ++i) {
      if (open_.size() < 6 && Below(5) < 2) WriteConstruct();
      const std::string left = Any();
      visible_.push_back(Compute(kOperations[Below(kOperations.size())], left, Any()));
      if (with_subgroups_ && Below(4) == 0) WriteSubgroupOperation();
      if (Below(2) == 0) Observe(Any());
    }
  }

  void WriteExit(const Open& target) {
    absl::StrAppend(&text_, "exit ", target.label, List(target.results), "\n");
  }

  void WriteRegion(const char* before) {
    const size_t outer = visible_.size();
    absl::StrAppend(&text_, before, " {\n");
    WriteStatements(Below(4));
    WriteExit(Below(4) == 0 ? open_[Below(open_.size())] : open_.back());
    text_ += "}";
    visible_.resize(outer);
  }

  void WriteLoop(const std::string& bound) {
    const size_t outer = visible_.size();
    const Open loop = open_.back();
    const std::string counter = Name("%");
    const std::array carried = {Name("%"), Name("%"), Name("%")};
    absl::StrAppend(&text_, " (", counter, ":i32 = i32(0)");
    for (const std::string& name : carried) absl::StrAppend(&text_, ", ", name, ":i32 = ", Any());
    text_ += ") {\n";
    visible_.push_back(counter);
    visible_.insert(visible_.end(), carried.begin(), carried.end());
    WriteStatements(Below(2));
    const std::string done = Compute("ult", bound, counter, "bool");
    const std::string test = Name("$");
    absl::StrAppend(&text_, "if ", test, " ", done, " {\n");
    WriteExit(loop);
    absl::StrAppend(&text_, "} else {\nexit ", test, "\n}\n");
    WriteStatements(Below(3));
    const std::string next = Compute("add", counter, "i32(1)");
    absl::StrAppend(&text_, "repeat ", loop.label, " ", next, ",", List(3), "\n}");
    visible_.resize(outer);
  }

  void WriteConstruct() {
    const std::string small = Compute("urem", Any(), "i32(4)");
    const std::string condition = Compute("ult", small, "i32(2)", "bool");
    std::vector<std::string> results(Below(3));
    for (std::string& result : results) {
      result = Name("%");
      absl::StrAppend(&text_, result, &result == &results.back() ? ":i32 = " : ":i32, ");
    }
    const std::string label = Name("$");
    open_.push_back({label, static_cast<uint32_t>(results.size())});
    switch (Below(5)) {
      case 0:
        absl::StrAppend(&text_, "block ", label);
        WriteRegion("");
        break;
      case 1:
        absl::StrAppend(&text_, "loop ", label);
        WriteLoop(small);
        break;
      case 2:
        absl::StrAppend(&text_, "switch ", label, " ", small);
        for (const char* before : {" case 3, 0", " case 2", " default"}) WriteRegion(before);
        break;
      default:
        absl::StrAppend(&text_, "if ", label, " ", condition);
        for (const char* before : {"", " else"}) WriteRegion(before);
    }
    text_ += "\n";
    open_.pop_back();
    visible_.insert(visible_.end(), results.begin(), results.end());
  }

  std::mt19937 random_;
  bool with_subgroups_;
  std::string text_;
  uint32_t names_ = 0;
  std::vector<std::string> visible_;
  std::vector<Open> open_;
};

}  // namespace davit::null

#endif  // DAVIT_BACKENDS_NULL_EXECUTOR_RANDOM_KERNEL_H_
