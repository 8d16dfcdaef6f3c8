// These show that an optimisation or a rule applied. That the code is right is shown by running the
// conformance suite on a GPU.

#include "backends/cuda/ptx/emitter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cfenv>
#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "backends/cuda/ptx/early_start.h"
#include "compiler/ir/testing.h"

namespace davit::ptx {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// A barrier keeps a kernel from being coarsened.
constexpr char kCopyPairs[] = R"(
    %t:i32 = local_id i32(0)
    %x:f32 = load @in[%t * 8 + 0] within 8
    %y:f32 = load @in[%t * 8 + 4] within 8
    store @out[%t * 8 + 0] within 8 %x
    store @out[%t * 8 + 4] within 8 %y
    barrier
    exit $0)";

Kernel Emitted(absl::string_view text, uint32_t architecture = 90,
               uint32_t assumptions = kAllAssumptions) {
  absl::StatusOr<Kernel> kernel = Emit(ir::Kernel(text), architecture, assumptions);
  EXPECT_TRUE(kernel.ok()) << kernel.status();
  return kernel.value_or(Kernel{});
}

TEST(Emit, NamesTheLowestVersionForTheNewestKnownTarget) {
  EXPECT_THAT(Emitted("exit $0", 70).text, HasSubstr(".version 6.0\n.target sm_70\n"));
  EXPECT_THAT(Emitted("exit $0", 72).text, HasSubstr(".target sm_70\n"));
  EXPECT_THAT(Emitted("exit $0", 120).text, HasSubstr(".version 8.7\n.target sm_120\n"));
  EXPECT_THAT(Emitted("exit $0", 150).text, HasSubstr(".target sm_121\n"));
  EXPECT_EQ(Emit(ir::Kernel("exit $0"), 61).status().message(),
            "sm_61 is too old; Davit needs sm_70 or later");
}

TEST(Emit, TheHostsRoundingIsNeitherUsedNorChanged) {
  const ir::Module module = ir::Kernel(R"(
    %x:f32 = fadd f32(0x3f800000), f32(0x30000000)
    store @out[0] within 4 %x
    exit $0)");
  std::fesetround(FE_UPWARD);
  const std::string text = Emit(module, 90).value_or(Kernel{}).text;
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_THAT(text, Not(HasSubstr("0f30000000"))) << "the sum is folded";
  EXPECT_THAT(text, HasSubstr("0f3F800000"));
}

TEST(Emit, UsesVectorsAndReadOnlyLoadsOnlyUnderTheirAssumptions) {
  EXPECT_THAT(Emitted(kCopyPairs).text, HasSubstr("ld.global.nc.v2.f32"));
  EXPECT_THAT(Emitted(kCopyPairs, 90, kAllAssumptions & ~kAligned).text, Not(HasSubstr(".v2")));
  EXPECT_THAT(Emitted(kCopyPairs, 90, kAllAssumptions & ~kDisjoint).text, Not(HasSubstr(".nc")));
}

TEST(Emit, ABarrierThatSomeHaveLeftIsNotTheAlignedForm) {
  const std::string text = Emitted(R"(
    barrier
    %t:i32 = local_id i32(0)
    %late:bool = ult i32(40), %t
    if $1 %late {
      exit $0
    } else {
      exit $1
    }
    barrier
    exit $0)")
                               .text;
  EXPECT_THAT(text, testing::ContainsRegex("bar\\.sync 0;.*barrier\\.sync 0;"));
}

TEST(Emit, AShortBranchAroundALoadJoinsItsCheckInOnePredicate) {
  const std::string text = Emitted(R"(
    barrier
    %t:i32 = local_id i32(0)
    %early:bool = ult %t, i32(40)
    %x:f32 = if $1 %early {
      %loaded:f32 = load @in[%t * 4 + 0] within 4
      exit $1 %loaded
    } else {
      exit $1 f32(0)
    }
    store @out[%t * 4 + 0] within 4 %x
    exit $0)")
                               .text;
  EXPECT_THAT(text, HasSubstr("and.pred"));
  EXPECT_THAT(absl::StrReplaceAll(text, {{kWaitForPredecessors, ""}}), Not(HasSubstr("bra")));
  EXPECT_THAT(text, Not(HasSubstr("selp")));
}

TEST(Emit, AKernelThatMayStartEarlyWaitsBeforeItsFirstAccess) {
  const Kernel early = Emitted(kCopyPairs);
  EXPECT_TRUE(early.signature.may_start_early);
  EXPECT_LT(early.text.find("griddepcontrol.wait"), early.text.find("ld."));
  const Kernel plain = Emitted(kCopyPairs, 89);
  EXPECT_FALSE(plain.signature.may_start_early);
  EXPECT_THAT(plain.text, Not(HasSubstr("griddepcontrol")));
}

TEST(Emit, NeighboursShareAVectorUnlessTheKernelLoopsOverItsWorkgroups) {
  constexpr char kCopy[] = R"(
    %t:i32 = local_id i32(0)
    %x:f32 = load @in[%t * 4 + 0] within 4
    store @out[%t * 4 + 0] within 4 %x
    exit $0)";
  EXPECT_THAT(Emitted(kCopy).text, testing::ContainsRegex("ld.global.nc.v4.*st.global.v4"));
  EXPECT_EQ(Emitted(kCopy).signature.coarsening.share, 4);
  EXPECT_EQ(Emitted(kCopy, 90, kAllAssumptions & ~kPlainLaunch).signature.coarsening.share, 1);
}

TEST(Emit, ALoadBeforeABarrierAndUsedAfterItIsNotMarkedReadOnly) {
  const auto text = [](absl::string_view between) {
    return Emitted(absl::StrCat("%x:i32 = load @in[0] within 4\n", between,
                                "\n store @out[0] within 4 %x\n exit $0"))
        .text;
  };
  EXPECT_THAT(text("barrier"), Not(HasSubstr(".nc")));
  EXPECT_THAT(text("store @out[8] within 12 %x\n barrier"), HasSubstr(".nc"));
}

TEST(Emit, ABufferThatIsReadWithAScopeIsNotReadOnly) {
  const auto text = [](absl::string_view ordering) {
    return Emitted(absl::StrCat("%flag:i32 = load @in[0] within 4 ", ordering, R"(
      %x:i32 = load @in[%flag * 4 + 0] within 4
      store @out[0] within 4 %x
      barrier
      exit $0)"))
        .text;
  };
  EXPECT_THAT(text(""), HasSubstr(".nc"));
  EXPECT_THAT(text("in_device acquire"), Not(HasSubstr(".nc")));
}

TEST(Emit, ALoopWithManyLoadsGetsTheRegistersForThem) {
  const auto text = [](int loads) {
    std::string loop = "loop $1 keep_rolled (%i:i32 = i32(0)) {\n";
    for (int i = 0; i < loads; ++i) {
      absl::StrAppend(&loop, "%x", i, ":i32 = load @in[%i * 4 + ", 64 * i, "] within ", 64 * i + 4,
                      "\n store @out[%i * 4 + ", 64 * i, "] within ", 64 * i + 4, " %x", i, "\n");
    }
    return Emitted(loop + "barrier\n repeat $1 %x0\n }\n exit $0").text;
  };
  EXPECT_THAT(text(4), Not(HasSubstr(".maxnreg")));
  EXPECT_THAT(text(20), HasSubstr(".maxnreg 64"));
}

// Loads of words that are far apart, each used at once by `use`, in which # is its number.
std::string ScatteredLoads(int count, absl::string_view use) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    absl::StrAppend(&text, "%x", i, ":i32 = load @in[%i * 4 + ", 64 * i, "] within ", 64 * i + 4,
                    " unchecked\n", absl::StrReplaceAll(use, {{"#", absl::StrCat(i)}}), "\n");
  }
  return text;
}

TEST(Emit, StraightCodeWithManyLoadsGetsTheRegistersForThem) {
  const auto text = [](int loads) {
    return Emitted(absl::StrCat("%i:i32 = local_id i32(0)\n barrier\n",
                                ScatteredLoads(loads, "store @out[0] within 4 %x#"), "exit $0"))
        .text;
  };
  EXPECT_THAT(text(32), Not(HasSubstr(".maxnreg")));
  EXPECT_THAT(text(33), HasSubstr(".maxnreg 64"));
}

TEST(Emit, ALoopOnTensorCoresPrefetchesAsMuchAsTwoWorkgroupsCanHold) {
  ir::Module module =
      ir::Kernel(absl::StrCat("loop $1 (%i:i32 = i32(0), %c:i32 = i32(0)) {\n",
                              ScatteredLoads(120, "store @tile[0] within 4 %x#"), R"(
      barrier
      %t:i32 = load @tile[4] within 8
      %d:i32, %e:i32 = mma.f16 %t, %t, %t, %c, %c
      store @out[0] within 4 %e
      %next:i32 = add %i, i32(1)
      repeat $1 %next, %d
    }
    exit $0)"));
  const auto text = [&] { return Emit(module, 90).value_or(Kernel{}).text; };
  const auto prefetches = [&] { return text().find("ld.global") < text().find("$start_"); };
  module.workgroup_size = {128, 1, 1};
  EXPECT_TRUE(prefetches());
  EXPECT_THAT(text(), HasSubstr(".maxnreg 255"));
  module.workgroup_size = {256, 1, 1};
  EXPECT_FALSE(prefetches());
}

TEST(Emit, LoadsBeforeAnyWritePassBarriersEvenIfBindingsOverlap) {
  const ir::Module module = ir::Kernel(absl::StrCat(
      "%i:i32 = local_id i32(0)\n barrier\n", ScatteredLoads(24, "store @tile[0] within 4 %x#"),
      "%y:i32 = load @tile[4] within 8\n store @out[0] within 4 %y\n exit $0"));
  const std::string text = Emit(module, 90, kAllAssumptions & ~kDisjoint).value_or(Kernel{}).text;
  EXPECT_LT(text.rfind("ld.global"), text.find("bar.sync"));
  EXPECT_THAT(text, Not(HasSubstr(".nc")));
}

TEST(Emit, ALoopThatWorksOnTilesGetsRegistersUnlessItsWorkgroupIsLarge) {
  ir::Module module = ir::Kernel(R"(
    loop $1 (%i:i32 = i32(0)) {
      %x:i32 = load @in[%i * 4 + 0] within 4
      store @tile[0] within 4 %x
      barrier
      loop $2 () {
        %y:i32 = load @tile[4] within 8
        store @out[0] within 4 %y
        exit $2
      }
      repeat $1 %x
    }
    exit $0)");
  const auto text = [&] { return Emit(module, 90).value_or(Kernel{}).text; };
  module.workgroup_size = {256, 1, 1};
  EXPECT_THAT(text(), HasSubstr(".maxnreg 64"));
  module.workgroup_size = {512, 1, 1};
  EXPECT_THAT(text(), Not(HasSubstr(".maxnreg")));
}

TEST(Emit, ALargeWorkgroupNear128RegistersIsHeldThere) {
  std::string loads;
  std::string stores;
  for (int i = 0; i < 90; ++i) {
    const std::string place = absl::StrCat("[", 64 * i, "] within ", 64 * i + 4);
    absl::StrAppend(&loads, "%x", i, ":i32 = load @in", place, "\n");
    absl::StrAppend(&stores, "store @out", place, " %x", i, "\n");
  }
  ir::Module module = ir::Kernel(absl::StrCat("loop $1 (%i:i32 = i32(0)) {\n", loads, "barrier\n",
                                              stores, "repeat $1 %i\n }\n exit $0"));
  const auto text = [&] { return Emit(module, 90).value_or(Kernel{}).text; };
  EXPECT_THAT(text(), Not(HasSubstr(".maxnreg")));
  module.workgroup_size = {256, 1, 1};
  EXPECT_THAT(text(), HasSubstr(".maxnreg 128"));
}

TEST(Emit, WorkgroupMemoryAbove48KiBIsDynamic) {
  const auto dynamic_bytes = [](int size) {
    return Emitted(absl::StrCat("workgroup @big size ", size,
                                "\n %x:i32 = load @big[0] within 4"
                                "\n store @out[0] within 4 %x\n exit $0"))
        .dynamic_shared_bytes;
  };
  EXPECT_EQ(dynamic_bytes(49152), 0);
  EXPECT_EQ(dynamic_bytes(49156), 49168);
}

TEST(Emit, ArgumentsFitHoweverManyChecksThereAre) {
  std::string text = "%t:i32 = local_id i32(0)\n";
  for (int i = 1; i <= 2000; ++i) {
    absl::StrAppend(&text, "store @out[%t * 4 + 0] within ", 4 * i, " %t\n");
  }
  EXPECT_LE(Emitted(text + "exit $0").signature.argument_bytes, kMaxArgumentBytes);
}

TEST(Signature, ALaunchLosesOnlyTheAssumptionsThatItBreaks) {
  const Signature signature = Emitted(kCopyPairs).signature;
  const auto variant = [&](BoundRange in, BoundRange out) {
    return signature.VariantFor({in, out});
  };
  EXPECT_EQ(variant({0x1000, 0x100}, {0x1100, 0x100}), kAllAssumptions);
  EXPECT_EQ(variant({0x1004, 0x10}, {0x1100, 0x100}), kAllAssumptions & ~kAligned);
  EXPECT_EQ(variant({0x1000, 0x110}, {0x1100, 0x100}), kAllAssumptions & ~kDisjoint);
  EXPECT_EQ(variant({0x1000, 0x101}, {0x1100, 0x100}),
            kAllAssumptions & ~(kDisjoint | kWholeVectors));
  EXPECT_EQ(variant({0x1000, 0xff}, {0x1100, 0x100}), kAllAssumptions);
  EXPECT_EQ(variant({0x1008, 0x101}, {0x1100, 0x100}),
            kAllAssumptions & ~(kAligned | kDisjoint | kWholeVectors));
  EXPECT_EQ(variant({0x1000, 0x100}, {0x1100, uint64_t{1} << 32}), kAllAssumptions & ~kSmall);
  EXPECT_EQ(variant({0x1000, 0x100}, {0x1100, 0xff000000}), kAllAssumptions & ~kSmall);
  EXPECT_EQ(variant({0x1000, 0x100}, {0x1100, 0xfefffff0}), kAllAssumptions);
  EXPECT_EQ(variant({0x1104, 0}, {0x1100, 0x100}), kAllAssumptions);
}

TEST(Signature, AnOverlapCountsEvenIfAssumingNoneRemovedEveryLoad) {
  const Signature signature = Emitted(R"(
    %t:i32 = local_id i32(0)
    %before:i32 = load @in[0] within 4
    store @out[%t * 8 + 0] within 4 %t
    %after:i32 = load @in[0] within 4
    %change:i32 = sub %after, %before
    %place:i32 = add %t, %change
    store @out[%place * 4 + 0] within 4 %t
    barrier
    exit $0)")
                                  .signature;
  EXPECT_EQ(signature.VariantFor({{0x1000, 0x100}, {0x1000, 0x100}}), kAllAssumptions & ~kDisjoint);
}

TEST(Signature, AnotherVariantAssumesNothingThatOnlyTheUsualOneCouldIgnore) {
  const Signature signature = Emitted(R"(
    %t:i32 = local_id i32(0)
    store @in[%t * 4 + 0] within 4 %t
    store @out[%t * 4 + 0] within 4 %t
    barrier
    exit $0)")
                                  .signature;
  const std::array<BoundRange, 2> same = {{{0x1000, 0x100}, {0x1000, 0x100}}};
  EXPECT_EQ(signature.VariantFor(same), kAllAssumptions);
  EXPECT_EQ(signature.VariantFor(same, kPlainLaunch),
            kAllAssumptions & ~(kPlainLaunch | kDisjoint));
}

TEST(Signature, HalvesThatBecomeOneWordNeedItsAlignmentAndAWholeOne) {
  const Signature signature = Emitted(R"(
    barrier
    %t:i32 = local_id i32(0)
    %x:f16 = load @in[%t * 4 + 0] within 2
    %y:f16 = load @in[%t * 4 + 2] within 4
    %sum:f16 = fadd %x, %y
    store @out[%t * 2 + 0] within 2 %sum
    exit $0)")
                                  .signature;
  const auto lost = [&](BoundRange in) {
    return kAllAssumptions & ~signature.VariantFor({in, {0x2000, 0x100}});
  };
  EXPECT_EQ(lost({0x1004, 0x24}), 0);
  EXPECT_EQ(lost({0x1002, 0x20}), kAligned);
  EXPECT_EQ(lost({0x1000, 0x22}), kWholeVectors);
  // Another variant may find wider vectors.
  EXPECT_EQ(lost({0x1004, 0x22}), kWholeVectors | kAligned);
}

TEST(Emit, IndicesThatDifferByAConstantShareAnAddressInASmallBuffer) {
  constexpr char kNeighbours[] = R"(
    %i:i32 = load @in[0] within 4
    %before:i32 = add %i, i32(-3)
    store @out[%i * 4 + 0] within 4 %i
    store @out[%before * 4 + 0] within 4 %i
    exit $0)";
  EXPECT_THAT(Emitted(kNeighbours).text, HasSubstr("+-12]"));
  EXPECT_THAT(Emitted(kNeighbours, 90, kAllAssumptions & ~kSmall).text, Not(HasSubstr("+-12]")));
}

TEST(Signature, ALimitCountsTheIndicesThatFitWhole) {
  const Signature signature = Emitted(kCopyPairs).signature;
  const std::array<BoundRange, 2> bindings = {{{0x1000, 31}, {0x2000, 7}}};
  alignas(16) std::array<std::byte, kMaxArgumentBytes> block = {};
  signature.Pack({.bindings = bindings}, block.data());
  std::vector<uint32_t> limits;
  for (const Signature::Argument& argument : signature.arguments) {
    if (argument.kind != Signature::Argument::Kind::kLimit) continue;
    std::memcpy(&limits.emplace_back(), &block[argument.offset], sizeof(uint32_t));
  }
  EXPECT_THAT(limits, testing::ElementsAre(3, 0));
}

TEST(Emit, AWriteThroughAnAddressLeavesNoBufferReadOnly) {
  EXPECT_THAT(Emitted(R"(
    addressed @memory
    %p:i64 = load @in[0] within 8
    store @memory[%p * 1 + 0] within 4 unchecked i32(1)
    exit $0)")
                  .text,
              Not(HasSubstr(".nc")));
}

TEST(Emit, AFloatSumInABufferHasAnExactWayUnlessMathIsFast) {
  ir::Module module = ir::Kernel(R"(
    %x:f32 = load @in[0] within 4
    %before:f32 = atomic.fadd @out[0] within 4 in_device %x
    exit $0)");
  const auto text = [&] { return Emit(module, 90).value_or(Kernel{}).text; };
  EXPECT_THAT(text(), testing::ContainsRegex("red[a-z.]*add\\.f32.*atom[a-z.]*cas"));
  module.fast_math = true;
  EXPECT_THAT(text(), testing::AllOf(HasSubstr("add.f32"), Not(HasSubstr("cas"))));
}

}  // namespace
}  // namespace davit::ptx
