// The passes that move loads are for GPUs alone. Here the executor runs kernels before and after.

#include "compiler/passes/load_motion.h"

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "backends/null/executor/test_kernel.h"
#include "compiler/ir/verifier.h"

namespace davit::null {
namespace {

constexpr uint32_t kLoopLanes = 3;
constexpr uint32_t kLoopWords = 256;  // Of @data, for each lane.

// In these, # is a number of the statement's own, SUM the running hash, and NEAR a small number.
// Each gives %x#. A lane's words of @data start at %own, and %at is the counter's among them.
constexpr auto kLoopStatements = std::to_array<const char*>({
    "%x#:i32 = load @in[%at * 4 + 0] within 4\n",
    "%x#:i32 = load @in[%i * 4 + 0] within 4\n",
    "%x#:i32 = load @in[%other * 4 + 0] within 4\n",
    "%x#:i32 = load @data[%at * 4 + 0] within 4\n",
    "%x#:i32 = load @data[%own * 4 + 0] within 4\n",
    "%x#:i32 = load @data[%at * 4 + 4] within 8\n",
    "%x#:i32 = add SUM, NEAR\n store @data[%at * 4 + 0] within 4 %x#\n",
    "%x#:i32 = add SUM, NEAR\n store @data[%at * 4 + 4] within 8 %x#\n",
    "%x#:i32 = load @data[%at * 4 + 0] within 4\n store @data[%at * 4 + 0] within 4 SUM\n",
    "%x#:i32 = atomic.add @data[%at * 4 + 0] within 4 in_device SUM\n",
    "%x#:i32 = ballot true\n",
    R"(%a#:i32 = load @in[%at * 4 + 0] within 4
       %b#:i32 = and %a#, i32(63)
       %c#:i32 = add %b#, %own
       %x#:i32 = load @in[%c# * 4 + 0] within 4
    )",
    R"(%a#:i32 = and SUM, i32(63)
       %b#:i32 = add %a#, %own
       %x#:i32 = load @in[%b# * 4 + 0] within 4
    )",
    // Without its condition, the load would fault.
    R"(%a#:i32 = shl %other, i32(30)
       %b#:i32 = add %a#, %own
       %c#:bool = eq %a#, i32(0)
       %x#:i32 = if $# %c# {
         %d#:i32 = load @in[%b# * 4 + 0] within 4 unchecked
         exit $# %d#
       } else {
         exit $# NEAR
       }
    )",
    R"(%a#:bool = ult %other, NEAR
       %x#:i32 = if $# %a# {
         exit $# i32(0)
       } else {
         %b#:i32 = load @in[%at * 4 + 0] within 4
         exit $# %b#
       }
    )",
    R"(%x#:i32 = block $# {
         %a#:bool = ult %other, NEAR
         if $skip# %a# {
           exit $# SUM
         } else {
           exit $skip#
         }
         %b#:i32 = load @in[%at * 4 + 0] within 4
         exit $# %b#
       }
    )",
    R"(%x#:i32 = urem SUM, i32(23)
       %a#:bool = eq %x#, NEAR
       if $# %a# {
         exit $loop SUM
       } else {
         exit $#
       }
    )",
    R"(%x#:i32 = add %other, NEAR
       %a#:bool = ult %x#, i32(30)
       if $# %a# {
         exit $#
       } else {
         exit $loop %x#
       }
    )",
    "%x#:i32 = add %i, NEAR\n barrier\n",
    "%x#:i32 = add %i, NEAR\n barrier\n",
});

// One loop, whose counter starts, steps and ends near where its type wraps.
class RandomLoop {
 public:
  explicit RandomLoop(uint32_t seed) : random_(seed) {
    while (!Ends()) Choose();
  }

  std::string Write() {
    std::string text = absl::StrCat(
        "workgroup_size ", kLoopLanes, " 1 1\n buffer @in slot 0\n buffer @data slot 1\n",
        "buffer @out slot 2\n %lane:i32 = local_id i32(0)\n %one:i32 = group_count i32(0)\n",
        "%own:i32 = mul %lane, ", Literal(kLoopWords), "\n");
    const std::string step = Known(step_, "%step", text);
    const std::string bound = Known(bound_, "%bound", text);
    std::string start = Literal(start_);
    if (by_lane_)
      absl::StrAppend(&text, "%start:i32 = add %lane, ", std::exchange(start, "%start"), "\n");
    absl::StrAppend(&text, "%base:i32 = sub %own, ", start,
                    "\n %result:i32 = loop $loop (%i:i32 = ", start,
                    ", %other:i32 = %lane, %sum0:i32 = i32(1)) {\n", "%at:i32 = add %i, %base\n");
    const uint32_t count = 1 + Below(4);
    const uint32_t test = Below(4) == 0 ? count : 0;
    for (uint32_t i = 0; i <= count; ++i) {
      const std::string sum = absl::StrCat("%sum", i);
      if (i == test) text += Test(bound, sum);
      if (i < count) text += Statement(i + 1, sum);
    }
    return absl::StrCat(text, "%next:i32 = add %i, ", step, "\n %more:i32 = add %other, i32(1)\n",
                        "repeat $loop %next, %more, %sum", count,
                        "\n }\n store @out[%lane * 4 + 0] within 4 %result\n exit $0");
  }

 private:
  static constexpr std::array kTests = {"ult", "ule", "slt", "sle", "ne"};

  uint32_t Below(size_t count) { return static_cast<uint32_t>(random_() % count); }
  static std::string Literal(uint32_t bits) {
    return absl::StrCat("i32(", static_cast<int32_t>(bits), ")");
  }

  void Choose() {
    constexpr std::array<uint32_t, 4> kPlaces = {0, 40, 0x8000'0000, 0x6000'0000};
    constexpr std::array<uint32_t, 8> kSteps = {1, 1, 2, 3, 7, 0x2500'0000, 0x4000'0000, 0};
    start_ = kPlaces[Below(kPlaces.size())] - Below(2) * Below(60);
    step_ = kSteps[Below(kSteps.size())];
    bound_ = start_ + Below(24) * step_ + Below(2) * (Below(7) - 3);
    test_ = Below(kTests.size());
    by_lane_ = Below(2) == 0;
  }

  bool Passes(uint32_t counter) const {
    const auto left = static_cast<int32_t>(counter);
    const auto right = static_cast<int32_t>(bound_);
    return std::array{counter < bound_, counter <= bound_, left < right, left <= right,
                      counter != bound_}[test_];
  }

  bool Ends() const {
    for (uint32_t lane = 0; lane < (by_lane_ ? kLoopLanes : 1); ++lane) {
      uint32_t trips = 0;
      while (trips < 30 && Passes(start_ + lane + trips * step_)) ++trips;
      if (trips == 30) return false;
    }
    return true;
  }

  // A constant, or the same number from the launch.
  std::string Known(uint32_t bits, const char* name, std::string& text) {
    if (Below(2) == 0) return Literal(bits);
    absl::StrAppend(&text, name, ":i32 = mul %one, ", Literal(bits), "\n");
    return name;
  }

  std::string Test(const std::string& bound, const std::string& sum) {
    const std::string leave = absl::StrCat("{\n exit $loop ", sum, "\n }");
    if (Below(2) == 0) {
      return absl::StrCat("%go:bool = ", kTests[test_], " %i, ", bound,
                          "\n if $test %go {\n exit $test\n } else ", leave, "\n");
    }
    constexpr std::array kOpposites = {"ule", "ult", "sle", "slt", "eq"};
    return absl::StrCat("%stop:bool = ", kOpposites[test_], " ", bound, ", %i\n if $test %stop ",
                        leave, " else {\n exit $test\n }\n");
  }

  std::string Statement(uint32_t number, const std::string& sum) {
    const std::string form =
        absl::StrCat(kLoopStatements[Below(kLoopStatements.size())],
                     "%m#:i32 = mul SUM, i32(31)\n %sum#:i32 = add %m#, %x#\n");
    return absl::StrReplaceAll(
        form, {{"#", absl::StrCat(number)}, {"SUM", sum}, {"NEAR", Literal(Below(12))}});
  }

  std::mt19937 random_;
  uint32_t start_ = 0;
  uint32_t step_ = 0;
  uint32_t bound_ = 1;
  uint32_t test_ = 0;
  bool by_lane_ = false;
};

// What the kernel leaves in @data and @out. With `overlapping`, @in is @data.
std::array<Words, 2> OutcomeOfLoop(const ir::Module& module, bool overlapping) {
  const auto noise = [](uint32_t i) { return i * 2654435761U >> 7; };
  Words in = Tabulate(kLoopLanes * kLoopWords - 240, noise);
  std::array<Words, 2> outcome = {in, Words(kLoopLanes)};
  RunModule(module, {Bound(overlapping ? outcome[0] : in), Bound(outcome[0]), Bound(outcome[1])},
            {.as_written = true});
  return outcome;
}

TEST(LoadMotion, RandomLoopsGiveTheSameAfterEachPass) {
  constexpr uint32_t kSeeds = 300;
  std::array<uint32_t, 3> fired = {};
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    const std::string text = RandomLoop(seed).Write();
    absl::StatusOr<ir::Module> module = ir::Parse(text);
    ASSERT_TRUE(module.ok()) << module.status() << text;
    // Lanes race if they read each other's words of @data, as these indices may.
    const bool overlapping = seed % 3 == 0 && !absl::StrContains(text, "@in[%i") &&
                             !absl::StrContains(text, "@in[%other");
    const ir::MotionOptions options = {.buffers_disjoint = !overlapping,
                                       .spare_words = 4 + seed % 16,
                                       .repeats_last = seed % 2 == 0};
    const std::array<Words, 2> expected = OutcomeOfLoop(*module, overlapping);
    fired[0] += ir::BatchLoops(*module, options) ? 1 : 0;
    fired[1] += ir::PrefetchLoads(*module, options) ? 1 : 0;
    fired[2] += ir::GatherLoads(*module, options) ? 1 : 0;
    ASSERT_EQ(ir::Verify(*module), absl::OkStatus()) << text;
    ASSERT_EQ(OutcomeOfLoop(*module, overlapping), expected) << text << ir::Print(*module);
  }
  EXPECT_GT(fired[0], kSeeds / 8);
  EXPECT_GT(fired[1], kSeeds / 50);
  EXPECT_GT(fired[2], kSeeds / 8);
}

}  // namespace
}  // namespace davit::null
