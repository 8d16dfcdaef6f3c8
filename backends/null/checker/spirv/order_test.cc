#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "backends/null/checker/spirv/testing.h"
#include "davit/davit.hpp"

namespace davit {
namespace {

std::string ExchangeAcross(const std::string& order, int distance) {
  return absl::StrCat("void main() { data[id] = 1;\n", order, ";\nfresh[id] = data[id ^ ", distance,
                      "]; }");
}

TEST_F(CheckedSpirv, ABarrierOrdersBuffersAmongThoseWhoMeetAtIt) {
  EXPECT_EQ(Found(ExchangeAcross("barrier()", 32)), "");
  EXPECT_EQ(Found(ExchangeAcross("subgroupBarrier()", 1)), "");
  EXPECT_EQ(Found(ExchangeAcross("subgroupBarrier()", 32)), "race data 32 @3,1");
  EXPECT_EQ(Found(ExchangeAcross("memoryBarrier()", 1)), "race data 1 @3,1");
}

TEST_F(CheckedSpirv, ARaceInAnArrayOfArraysHasAFlatIndex) {
  EXPECT_EQ(Found(R"(shared uint tile[4][16];
    void main() { tile[id / 16][id % 16] = id;
      data[id] = tile[2][5]; })"),
            "race tile 37 @3,2");
  EXPECT_THAT(message_, testing::HasSubstr("tile[2][5]"));
}

TEST_F(CheckedSpirv, OnlyThePartsOfALoadThatAreUsedCanRace) {
  const auto move = [](const std::string& pull) {
    return absl::StrCat(R"(struct Body { uvec4 place; uint speed; };
      layout(binding = 2) buffer B { Body bodies[]; };
      void main() { bodies[id].place.w = 0; bodies[id].speed = 0;
        const Body other = bodies[63 - id];
        const uvec3 near = bodies[id ^ 1].place.xyz;
        fresh[id] = near.x + near.y + near.z + )",
                        pull, "; }");
  };
  EXPECT_EQ(Found(move("other.place.y")), "");
  EXPECT_EQ(Found(move("other.speed")), "race bodies 63 @4,3");
  EXPECT_THAT(message_, testing::HasSubstr("bodies[63].speed"));
  EXPECT_EQ(Found(move("other.place.w")), "race bodies 63 @4,3");
  EXPECT_THAT(message_, testing::HasSubstr("bodies[63].place[3]"));
  EXPECT_EQ(Found(move("bodies[id + 1].place.zy.x")), "out_of_bounds bodies 64 @6");
}

TEST_F(CheckedSpirv, ARaceNamesItsScalarInAnyLayout) {
  for (const std::string layout : {"row_major", "column_major"}) {
    for (const std::string read :
         {"all[5].turn[2][1]", "dot(all[5].turn[2], vec3(id))", "determinant(all[5].turn)"}) {
      EXPECT_EQ(Found(absl::StrCat("struct S { uint n; mat3 turn; }; layout(binding = 2, ", layout,
                                   R"() buffer B { S all[]; };
        void main() { if (id == 9) all[5].turn[2][1] = 1;
          fresh[id] = uint()",
                                   read, "); }")),
                "race all 5 @3,2");
      EXPECT_THAT(message_, testing::HasSubstr("all[5].turn[2][1] in")) << layout << " " << read;
    }
  }
}

TEST_F(CheckedSpirv, ARaceThroughAnAddressHasItsIndexOrElseItsByte) {
  const Buffer target = device_.create_buffer(512);
  const auto found = [&](const std::string& body) {
    const Program program = Glsl(absl::StrCat(R"(layout(buffer_reference) buffer W { uint at[]; };
      layout(push_constant) uniform P { uint64_t start; };
      void main() { )",
                                              body, " }"),
                                 "#extension GL_EXT_buffer_reference : require");
    launch_.parameters =
        device_.create_pipeline(program).plan().pack({{"start", target.address()}});
    return Found(program);
  };
  EXPECT_EQ(found("W w = W(start + 16); w.at[id == 9 ? 8 : id] = id;"), "race w.at 8 @3,3");
  EXPECT_EQ(found("W w = W(start + id / 2 * 16); w.at[2] = id;"), "race w.at @3,3");
  EXPECT_THAT(message_, testing::HasSubstr("w.at at byte 8 in a buffer"));
  EXPECT_EQ(found("W w = W(start * 0); w.at[id + 4] = id;"), "out_of_bounds w.at 4 @3");
  EXPECT_THAT(message_, testing::HasSubstr("w.at[4]: its address, 0x10, is in no buffer"));
}

TEST_F(CheckedSpirv, SubgroupsThatWriteOneValueDoNotRace) {
  EXPECT_EQ(Found("shared uint unread; void main() { unread = 7; data[0] = 9; }"), "");
  EXPECT_EQ(Found("shared uint unread; void main() { unread = id / 32; }"), "race unread @1,1");
}

TEST_F(CheckedSpirv, AtomicsHaveTheScopeThatTheSourceGives) {
  const auto add_in = [](const std::string& scope) {
    return absl::StrCat("void main() { atomicAdd(data[0], 1, ", scope, ", 0, 0); }");
  };
  EXPECT_EQ(Found(add_in("gl_ScopeWorkgroup")), "");
  EXPECT_EQ(Found(add_in("gl_ScopeSubgroup")), "race data 0 @1,1");
}

TEST_F(CheckedSpirv, TheFirstReadOfACompareAndSwapLoopIsOnlyAGuess) {
  const auto multiply = [](const std::string& guess, const std::string& after) {
    return absl::StrCat("void main() { uint old = ", guess, R"(, was;
      do { was = old; old = atomicCompSwap(data[id % 2], was, was * data[id + 2]); } while (old != was);
      )",
                        after, " }");
  };
  launch_.grid = {2};
  EXPECT_EQ(Found(multiply("data[id % 2]", "")), "");
  EXPECT_EQ(Found(multiply("data[1 - id % 2]", "")), "race data 0 @2,1");
  EXPECT_EQ(Found(multiply("data[id % 2]", "if (id == 64) fresh[0] = data[0];")),
            "race data 0 @3,2");
}

TEST_F(CheckedSpirv, AVolatileWordCanBeAFlagButACoherentOneCannot) {
  const auto wait_on = [](const std::string& qualifier) {
    return absl::StrCat("layout(binding = 2) ", qualifier, R"( buffer F { uint flag; };
      void main() { if (id == 64) { data[0] = 1; memoryBarrier(); flag = 1; }
        if (id == 0) { while (flag == 0) {} memoryBarrier(); fresh[0] = data[0]; } })");
  };
  launch_ = {.grid = {2}, .cooperative = true};
  EXPECT_EQ(Found(wait_on("volatile")), "");
  EXPECT_THAT(Found(wait_on("coherent")), testing::StartsWith("race flag @2,3"));
}

TEST_F(CheckedSpirv, TheLastWorkgroupToCountItselfMayReadWhatTheOthersWrote) {
  launch_.grid = {3};
  EXPECT_EQ(Found(R"(shared bool last;
    void main() {
      fresh[id] = id;
      memoryBarrierBuffer();
      barrier();
      if (id % 64 == 0) last = atomicAdd(data[0], 1) == 2;
      barrier();
      memoryBarrierBuffer();
      if (last) data[id] = fresh[id - 128];
    })"),
            "");
}

TEST_F(CheckedSpirv, ExplainsALoopThatWaitsForItsOwnWorkgroup) {
  EXPECT_EQ(Found(R"(void main() {
    if (id == 0) while (atomicOr(data[0], 0) == 0) {}
    if (id == 32) atomicOr(data[0], 1); })"),
            "step_budget @2");
  EXPECT_THAT(message_, testing::HasSubstr("use a barrier"));
  EXPECT_EQ(Found("void main() { for (uint i = id; i != 0; i += 2) {} }"), "step_budget @1");
  EXPECT_THAT(message_, testing::Not(testing::HasSubstr("use a barrier")));
}

TEST_F(CheckedSpirv, ExplainsALoopThatWaitsForALaterWorkgroup) {
  const std::string wait = R"(void main() { if (id == 64) atomicOr(data[0], 1);
    if (id == 0) while (atomicOr(data[0], 0) == 0) {} })";
  EXPECT_EQ(Found(wait), "step_budget @2");
  EXPECT_THAT(message_, testing::Not(testing::HasSubstr("cooperative")));
  launch_.grid = {2};
  EXPECT_EQ(Found(wait), "step_budget @2");
  EXPECT_THAT(message_, testing::HasSubstr("make the launch cooperative"));
  launch_.cooperative = true;
  EXPECT_EQ(Found(wait), "");
}

TEST_F(CheckedSpirv, TheWorkOfFollowingOrderCountsAsSteps) {
  const auto count = [](const std::string& order) {
    return absl::StrCat("void main() { for (uint i = 0; i < data[200]; ++i) { ", order,
                        "; atomicAdd(data[0], 1); } }");
  };
  EXPECT_EQ(Found(count("")), "");
  EXPECT_EQ(Found(count("memoryBarrier()")), "step_budget @1");
}

TEST_F(CheckedSpirv, BlamesTheLoopThatDoesNotEnd) {
  const auto nest = [](int outer, int middle, int inner) {
    return absl::StrCat("void main() { const uvec3 stride = uvec3(data[", outer, "], data[", middle,
                        "], data[", inner, R"(]);
      for (uint i = 0; i < 3; i += stride.x)
        for (uint j = 0; j < 3; j += stride.y)
          for (uint k = 0; k < 50; k += stride.z) {} })");
  };
  EXPECT_EQ(Found(nest(1, 1, 1)), "");
  EXPECT_EQ(Found(nest(0, 1, 1)), "step_budget @2");
  EXPECT_EQ(Found(nest(1, 0, 1)), "step_budget @3");
  EXPECT_EQ(Found(nest(1, 1, 0)), "step_budget @4");
}

TEST_F(CheckedSpirv, AMatrixBelongsToItsWholeSubgroup) {
  const auto multiply = [](int rows_written, int rows_read) {
    return Glsl(absl::StrCat("const uint kWritten = ", rows_written, ", kRead = ", rows_read, R"(;
      shared float16_t halves[256]; shared float sums[2][256];
      void main() {
        for (uint i = id; i < 16 * kWritten; i += 64) halves[i] = float16_t(i);
        barrier();
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
        coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c;
        coopMatLoad(a, halves, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        for (int i = 0; i < b.length(); ++i) b[i] = 1.0hf;
        for (int i = 0; i < c.length(); ++i) c[i] = 0;
        coopMatStore(coopMatMulAdd(a, b, c), sums[id / 32], 0, 16, gl_CooperativeMatrixLayoutRowMajor);
        data[id] = uint(sums[id / 32][id % kRead * 16 + id % 16]);
      })"),
                "#extension GL_KHR_cooperative_matrix : require");
  };
  try {
    multiply(16, 16);
  } catch (const Error& error) {
    GTEST_SKIP() << "this glslang has no cooperative matrices: " << error.what();
  }
  EXPECT_EQ(Found(multiply(11, 11)), "");
  EXPECT_THAT(Found(multiply(11, 12)),
              testing::MatchesRegex("uninitialized halves 1(7[6-9]|8.|9[01]) @9,13"));
}

TEST_F(CheckedSpirv, ElementsOfAMatrixThatShareAWordAreUninitialisedApart) {
  const auto copy = [](int elements_read) {
    return Glsl(absl::StrCat("const uint kRead = ", elements_read, R"(;
      shared float16_t halves[256], copies[2][256];
      void main() {
        if (id < 3) halves[id] = 1.0hf;
        barrier();
        coopmat<float16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
        coopMatLoad(a, halves, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
        coopMatStore(a, copies[id / 32], 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
        data[id] = uint(copies[id / 32][id % kRead]);
      })"),
                "#extension GL_KHR_cooperative_matrix : require");
  };
  try {
    copy(3);
  } catch (const Error& error) {
    GTEST_SKIP() << "this glslang has no cooperative matrices: " << error.what();
  }
  EXPECT_EQ(Found(copy(3)), "");
  // Elements 3 and 19 are both unwritten and share a register, which has one origin.
  EXPECT_THAT(Found(copy(4)), testing::MatchesRegex("uninitialized halves (3|19) @7,9"));
}

}  // namespace
}  // namespace davit
