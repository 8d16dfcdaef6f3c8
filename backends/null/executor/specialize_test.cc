// Only a GPU runs specialised kernels. Here the executor runs them beside the general ones.

#include "compiler/specialize.h"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "backends/null/executor/random_kernel.h"
#include "backends/null/executor/test_kernel.h"

namespace davit::null {
namespace {

// Each gives an index %at#. NEAR is a small number, of either sign.
constexpr auto kShapedIndices = std::to_array<const char*>({
    "%at#:i32 = add %i, NEAR\n",
    "%at#:i32 = add %position, NEAR\n",
    "%a#:i32 = mul %group, %n\n %at#:i32 = add %a#, %i\n",
    "%a#:i32 = mul %i, %m\n %at#:i32 = add %a#, %lane\n",
    "%a#:i32 = sub %n, %i\n %at#:i32 = add %a#, NEAR\n",
    "%a#:i32 = udiv %i, %m\n %at#:i32 = add %a#, %group\n",
    "%a#:i32 = add %position, %group\n %at#:i32 = urem %a#, %n\n",
    "%a#:i32 = urem %position, %m\n %at#:i32 = sub %position, %a#\n",
    "%a#:i32 = and %i, NEAR\n %at#:i32 = sub %i, %a#\n",
    "%a#:i32 = shl %i, i32(30)\n %at#:i32 = add %a#, %lane\n",
    "%a#:i32 = add %i, NEAR\n %at#:i32 = smax %a#, i32(0)\n",
    "%a#:i64 = size @in\n %b#:i32 = narrow %a#\n %at#:i32 = sub %b#, %i\n",
});

// Each gives a condition %go#.
constexpr auto kShapedGuards = std::to_array<const char*>({
    "%go#:bool = eq %lane, %lane\n",
    "%go#:bool = ult %at#, %n\n",
    "%g#:i32 = add %i, NEAR\n %go#:bool = ult %g#, %n\n",
    "%g#:i32 = add %i, NEAR\n %go#:bool = slt %g#, %m\n",
    "%g#:i32 = mul %i, NEAR\n %go#:bool = ule %g#, %n\n",
    "%g#:i32 = shl %i, i32(29)\n %go#:bool = ult %g#, %n\n",
    "%g#:i32 = add %position, %lane\n %go#:bool = ule %n, %g#\n",
    "%go#:bool = ne %i, NEAR\n",
});

constexpr uint32_t kShapedLanes = 5;
constexpr uint32_t kShapedRoom = 1024;  // Words in memory around @in, which is a part of them.

// A loop up to a parameter, with guarded loads, and a launch of it.
class ShapedCase {
 public:
  explicit ShapedCase(uint32_t seed) : random_(seed) {
    parameters_ = {Below(40), Below(8) == 0 ? 0 - Below(3) : Below(6)};
    groups_ = 1 + Below(3);
  }

  std::string Write() {
    std::string text = absl::StrCat(
        "workgroup_size ", kShapedLanes, R"( 1 1
      buffer @in slot 0
      buffer @out slot 1
      parameters @p size 8
      %n:i32 = load @p[0] within 4 unchecked
      %m:i32 = load @p[4] within 8 unchecked
      %lane:i32 = local_id i32(0)
      %group:i32 = group_id i32(0)
      %groups:i32 = group_count i32(0)
      %result:i32 = loop $loop (%i:i32 = )",
        Pick({"i32(0)", "%lane", "%group", "NEAR"}),
        ", %position:i32 = ", Pick({"%lane", "%m", "NEAR"}),
        ", %sum0:i32 = i32(1)) {\n %more:bool = ", Pick({"ult", "ule", "slt"}), R"( %i, %n
      if $test %more {
        exit $test
      } else {
        exit $loop %sum0
      }
    )");
    const uint32_t count = 1 + Below(2);
    for (uint32_t i = 1; i <= count; ++i) text += Statement(i);
    absl::StrAppend(&text, "%next:i32 = add %i, ", Pick({"i32(1)", "i32(5)", "%groups"}),
                    "\n %further:i32 = add %position, ", Pick({"%m", "%lane", "NEAR"}),
                    "\n repeat $loop %next, %further, %sum", count, R"(
      }
      %row:i32 = mul %lane, %groups
      %own:i32 = add %row, %group
      store @out[%own * 4 + 0] within 4 %result
      exit $0)");
    return text;
  }

  // A load that goes astray finds noise, where a checked one gives zero.
  Words Run(const ir::Module& module, uint64_t bytes) const {
    Words memory = Tabulate(kShapedRoom, [](uint32_t i) { return (i + 1) * 2654435761U; });
    Words out(size_t{kShapedLanes} * groups_);
    RunModule(
        module, {Bound(memory).first(bytes), Bound(out)},
        {.launch = {.grid = {groups_, 1, 1}, .parameters = std::as_bytes(std::span(parameters_))},
         .as_written = true});
    return out;
  }

  absl::StatusOr<ir::Module> Specialized(const ir::Module& module, uint64_t bytes) const {
    using Kind = compiler::LaunchFact::Kind;
    const std::vector<compiler::LaunchFact> facts = compiler::FindLaunchFacts(module);
    std::vector<uint64_t> values;
    for (const auto [kind, index] : facts) {
      if (kind == Kind::kParameter) values.push_back(parameters_[index / 4]);
      if (kind == Kind::kGroupCount) values.push_back(groups_);
      if (kind == Kind::kBindingSize)
        values.push_back(index == 0 ? bytes : 4 * kShapedLanes * groups_);
    }
    return compiler::Specialize(module, facts, values);
  }

 private:
  uint32_t Below(size_t count) { return static_cast<uint32_t>(random_() % count); }

  std::string Pick(absl::Span<const char* const> choices) {
    const char* choice = choices[Below(choices.size())];
    const int near = static_cast<int>(Below(9)) - 2;
    return absl::StrReplaceAll(choice, {{"NEAR", absl::StrCat("i32(", near, ")")}});
  }

  std::string Statement(uint32_t number) {
    std::string text = Pick(kShapedIndices);
    text += Pick(kShapedGuards);
    absl::StrAppend(&text, R"(%x#:i32 = if $# %go# {
        %y#:i32 = load @in[%at# * 4 + 0] within 4
        exit $# %y#
      } else {
        exit $# i32(7)
      }
      %h#:i32 = mul %sum)",
                    number - 1, ", i32(31)\n %sum#:i32 = add %h#, %x#\n");
    return absl::StrReplaceAll(text, {{"#", absl::StrCat(number)}});
  }

  std::mt19937 random_;
  std::array<uint32_t, 2> parameters_ = {};
  uint32_t groups_ = 1;
};

bool HasCheck(const ir::Module& module) {
  bool found = false;
  ir::ForEachInstruction(module.body, [&](const ir::Instruction& each) {
    found = found || (ir::IsAccess(each.op) && each.access.checked);
  });
  return found;
}

// The sizes that it tries close in on the least at which every check is proved, where a wrong proof
// would show.
TEST(Specialize, RandomLoopsGiveTheSameAtEverySizeTried) {
  constexpr uint32_t kSeeds = 60;
  uint32_t proved = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    ShapedCase shaped(seed);
    const std::string text = shaped.Write();
    const absl::StatusOr<ir::Module> general = ir::Parse(text);
    ASSERT_TRUE(general.ok()) << general.status() << text;
    const auto is_proved_at = [&](uint64_t bytes) {
      const absl::StatusOr<ir::Module> special = shaped.Specialized(*general, bytes);
      EXPECT_TRUE(special.ok()) << special.status() << text;
      if (!special.ok()) return false;
      EXPECT_EQ(shaped.Run(*special, bytes), shaped.Run(*general, bytes))
          << bytes << " bytes\n"
          << text << ir::Print(*special);
      return !HasCheck(*special);
    };
    is_proved_at(0);
    uint64_t words = 256;
    if (!is_proved_at(4 * words)) continue;
    ++proved;
    for (uint64_t step = words / 2; step != 0; step /= 2) {
      if (is_proved_at(4 * (words - step))) words -= step;
    }
    is_proved_at(4 * words - 1);
    ASSERT_FALSE(HasFailure());
  }
  EXPECT_GT(proved, kSeeds / 4);
}

TEST(Specialize, RandomControlFlowTakesTheSamePaths) {
  using Kind = compiler::LaunchFact::Kind;
  constexpr uint32_t kLanes = 37;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    const std::string text = RandomKernel(seed, /*with_subgroups=*/true).Write(kLanes);
    const absl::StatusOr<ir::Module> general = ir::Parse(text);
    ASSERT_TRUE(general.ok()) << general.status() << text;
    const uint64_t bytes = 4 * kLanes - seed % 2;
    const absl::StatusOr<ir::Module> special = compiler::Specialize(
        *general, {{Kind::kGroupCount, 0}, {Kind::kBindingSize, 0}}, {1, bytes});
    ASSERT_TRUE(special.ok()) << special.status() << text;
    Words expected(kLanes);
    Words found(kLanes);
    RunModule(*general, {Bound(expected).first(bytes)}, {.as_written = true});
    RunModule(*special, {Bound(found).first(bytes)}, {.as_written = true});
    ASSERT_EQ(found, expected) << text << ir::Print(*special);
  }
}

}  // namespace
}  // namespace davit::null
