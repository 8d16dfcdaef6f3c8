#include "compiler/analysis/uniformity.h"

#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"

namespace davit::ir {
namespace {

// The labels in these tests are numbered in order of appearance, as the parser numbers them.
class UniformityTest : public testing::Test {
 protected:
  // `body` may branch on %some, which is divergent, and on %all, which is uniform.
  void Analyze(absl::string_view body) {
    const auto module = Parse(absl::StrCat(R"(
      workgroup_size 64 1 1
      buffer @out slot 0
      private @own size 16
      %lane:i32 = local_id i32(0)
      %group:i32 = group_id i32(0)
      %some:bool = ult %lane, i32(7)
      %all:bool = ult %group, i32(7)
    )",
                                           body, "\nexit $0\n"));
    ASSERT_TRUE(module.ok()) << module.status();
    const Uniformity uniformity(*module);
    ForEachInstruction(module->body, [&](const Instruction& instruction) {
      if (instruction.op != Op::kStore) return;
      stored_ += uniformity.IsUniform(instruction.operands[1]) ? 'u' : 'd';
    });
    for (Label label = 0; label < module->label_count(); ++label) {
      if (uniformity.Splits(label)) absl::StrAppend(&splitting_, label);
      if (uniformity.Leaks(label)) absl::StrAppend(&leaking_, label);
      if (uniformity.IsEnteredTogether(label)) absl::StrAppend(&together_, label);
    }
  }

  std::string stored_;  // For each store, whether its value is uniform or divergent.
  std::string splitting_;
  std::string leaking_;
  std::string together_;
};

TEST_F(UniformityTest, DivergenceComesFromLocalIdsPrivateMemoryAndAtomics) {
  Analyze(R"(
    %flat:i32 = local_id i32(1)
    %one:i32 = load @out[%group * 4 + 0] within 4
    %each:i32 = load @out[%lane * 4 + 0] within 4
    %private:i32 = load @own[0] within 4
    %scoped:i32 = load @out[0] within 4 in_device
    %before:i32 = atomic.add @out[0] within 4 in_device i32(1)
    store @out[0] within 4 %flat
    store @out[0] within 4 %one
    store @out[0] within 4 %each
    store @out[0] within 4 %private
    store @out[0] within 4 %scoped
    store @out[0] within 4 %before)");
  EXPECT_EQ(stored_, "uudddd");
}

TEST_F(UniformityTest, OnlyADivergentBranchMakesItsResultsDivergent) {
  Analyze(R"(
    %a:i32 = if $1 %all {
      exit $1 i32(1)
    } else {
      exit $1 %group
    }
    %b:i32 = switch $2 %lane case 3 {
      %inside:i32 = add %group, i32(1)
      store @out[0] within 4 %inside
      exit $2 i32(1)
    } default {
      exit $2 i32(2)
    }
    block $3 {
      exit $3
    }
    store @out[0] within 4 %a
    store @out[0] within 4 %b)");
  EXPECT_EQ(stored_, "uud");
  EXPECT_EQ(splitting_, "2");
  EXPECT_EQ(leaking_, "");
  EXPECT_EQ(together_, "013");
}

TEST_F(UniformityTest, ACounterIsUniformInsideALoopThatSplitsButNotAfterIt) {
  Analyze(R"(
    %last:i32 = loop $1 (%i:i32 = i32(0)) {
      store @out[0] within 4 %i
      %done:bool = eq %i, %lane
      if $2 %done {
        exit $1 %i
      } else {
        exit $2
      }
      %next:i32 = add %i, i32(1)
      repeat $1 %next
    }
    store @out[0] within 4 %last)");
  EXPECT_EQ(stored_, "ud");
  EXPECT_EQ(splitting_, "12");
  EXPECT_EQ(leaking_, "2");
  EXPECT_EQ(together_, "0");
}

TEST_F(UniformityTest, DivergenceTravelsRoundALoop) {
  Analyze(R"(
    loop $1 (%a:i32 = i32(0), %b:i32 = i32(0), %c:i32 = i32(0)) {
      store @out[0] within 4 %a
      store @out[0] within 4 %c
      if $2 %all {
        exit $1
      } else {
        exit $2
      }
      repeat $1 %b, %lane, %group
    })");
  EXPECT_EQ(stored_, "du");
  EXPECT_EQ(splitting_, "");
  EXPECT_EQ(together_, "012");
}

TEST_F(UniformityTest, AUniformExitAfterSomeHaveLeftSplitsItsTarget) {
  Analyze(R"(
    %r:i32 = block $1 {
      block $2 {
        if $3 %some {
          exit $2
        } else {
          exit $3
        }
        exit $1 i32(1)
      }
      exit $1 i32(2)
    }
    store @out[0] within 4 %r)");
  EXPECT_EQ(stored_, "d");
  EXPECT_EQ(splitting_, "123");
  EXPECT_EQ(leaking_, "23");
  EXPECT_EQ(together_, "012");
}

TEST_F(UniformityTest, ADivergentContinueAfterAUniformBreakKeepsTheLoopTogether) {
  Analyze(R"(
    loop $1 () {
      block $2 {
        if $3 %all {
          exit $1
        } else {
          exit $3
        }
        if $4 %some {
          exit $2
        } else {
          exit $4
        }
        exit $2
      }
      repeat $1
    })");
  EXPECT_EQ(splitting_, "24");
  EXPECT_EQ(together_, "0123");
}

TEST_F(UniformityTest, AnExitEarlyInALoopThatSplitsMayFollowTheSplit) {
  Analyze(R"(
    block $1 {
      loop $2 () {
        if $3 %all {
          exit $1
        } else {
          exit $3
        }
        if $4 %some {
          exit $2
        } else {
          exit $4
        }
        repeat $2
      }
      exit $1
    })");
  EXPECT_EQ(splitting_, "124");
  EXPECT_EQ(leaking_, "24");
}

TEST_F(UniformityTest, AfterAnEarlyReturnConstructsAreUniformButNotTogether) {
  Analyze(R"(
    if $1 %some {
      exit $0
    } else {
      exit $1
    }
    %r:i32 = if $2 %all {
      exit $2 i32(1)
    } else {
      exit $2 i32(2)
    }
    store @out[0] within 4 %r)");
  EXPECT_EQ(stored_, "u");
  EXPECT_EQ(splitting_, "01");
  EXPECT_EQ(together_, "0");
}

}  // namespace
}  // namespace davit::ir
