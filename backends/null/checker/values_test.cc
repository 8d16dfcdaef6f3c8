// How uninitialised values arise, travel and take effect.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "backends/null/checker/origins.h"
#include "backends/null/checker/session.h"
#include "backends/null/checker/test_launch.h"
#include "backends/null/checker/written.h"

namespace davit::null::check {
namespace {

class Values : public testing::Test {
 protected:
  static constexpr LaneMask kAll = ~LaneMask{0};

  LaneMask Read(SiteId site, Space space, LaneMask lanes, uint64_t first, uint64_t stride = 1) {
    return launch_->Read(*group_, launch_.Words(site, space, Action::kRead, lanes, first, stride),
                         origins_.data());
  }

  void Write(Space space, LaneMask lanes, uint64_t first, uint64_t stride = 1,
             const Origin* origins = nullptr) {
    launch_->Write(*group_, launch_.Words(20, space, Action::kWrite, lanes, first, stride),
                   origins);
  }

  std::vector<OwnedFinding> Finish() {
    launch_->End(*group_);
    launch_.Finish().IgnoreError();
    return session_.TakeFindings();
  }

  std::array<uint32_t, 128> buffer_ = {};
  TrackedMemory tracked_{std::as_bytes(std::span(buffer_).first(64))};
  Session session_{Ignoring(Kind::kRace)};
  TestLaunch launch_{session_, buffer_.data()};
  Checker::Group* group_ = &launch_->Start(0);
  PerLane<Origin> origins_ = {};
};

TEST_F(Values, OnlyLanesThatReachUnwrittenBytesGetAnOriginAndThatIsNoFault) {
  for (const Space space : {Space::kBuffer, Space::kWorkgroup}) {
    Write(space, 0xffff, 0, 2);
    EXPECT_EQ(Read(10, space, kAll, 0), 0xaaaaaaaa);
    EXPECT_EQ(origins_[0], kDefined);
    EXPECT_EQ(Read(10, space, kAll, 2, 0), 0);
    Write(space, kAll, 0);
    EXPECT_EQ(Read(10, space, kAll, 1), 1U << 31);
  }
  EXPECT_EQ(Read(10, Space::kConstant, kAll, 0), 0);
  EXPECT_TRUE(Finish().empty());
}

TEST_F(Values, OneUnwrittenByteIsEnough) {
  for (const Space space : {Space::kBuffer, Space::kWorkgroup, Space::kPrivate}) {
    Accesses part = launch_.Words(20, space, Action::kWrite, 1, 0);
    part.bytes = 3;
    launch_->Write(*group_, part, nullptr);
    EXPECT_EQ(launch_->Read(*group_, part, origins_.data()), 0);
    EXPECT_EQ(Read(10, space, 1, 0), 1);
  }
}

TEST_F(Values, LanesMayReachBuffersWithAndWithoutARecord) {
  EXPECT_EQ(Read(10, Space::kBuffer, kAll, 48), 0xffff);
  const TrackedMemory later(std::as_bytes(std::span(buffer_).subspan(72)));
  EXPECT_EQ(Read(10, Space::kBuffer, kAll, 48), 0xff00ffff);
}

TEST_F(Values, AnOriginPassesThroughMemoryToItsUse) {
  Read(10, Space::kWorkgroup, 4, 5);
  Write(Space::kPrivate, 4, 9, 0, origins_.data());
  launch_->CopyPrivate(*group_, 2, 36, 100, 4);
  origins_ = {};
  EXPECT_EQ(Read(30, Space::kPrivate, 4, 25, 0), 4);
  Write(Space::kBuffer, 4, 0, 1, origins_.data());
  EXPECT_EQ(Read(30, Space::kBuffer, 4, 0), 0);
  EXPECT_EQ(
      Finish().at(0).text,
      "k.comp:1: use of an uninitialised value from data[7] in workgroup memory\n"
      "  k.comp:1: read, before anything wrote it, by invocation (2, 0, 0) of workgroup (0, 0, 0)\n"
      "      1 | first();\n"
      "  k.comp:2: then stored in a buffer by invocation (2, 0, 0) of workgroup (0, 0, 0)\n"
      "      2 | second();\n"
      "  note: the only occurrence in k.comp\n"
      "  help: workgroup memory starts uninitialised, so write it and pass a barrier before "
      "reading it");
}

TEST_F(Values, PrivateMemoryIsEachInvocationsOwnAndCanBeForgotten) {
  Write(Space::kPrivate, 3, 0, 0);
  EXPECT_EQ(Read(10, Space::kPrivate, 7, 0, 0), 4);
  launch_->CopyPrivate(*group_, 1, 0, 8, 8);
  launch_->ForgetPrivate(*group_, 1, 0, 4);
  EXPECT_EQ(Read(10, Space::kPrivate, 3, 0, 0), 2);
  EXPECT_EQ(Read(10, Space::kPrivate, 2, 2, 0), 0);
  EXPECT_EQ(Read(10, Space::kPrivate, 2, 3, 0), 2);
}

TEST_F(Values, EachWorkgroupStartsAfreshButBuffersLast) {
  for (const Space space : {Space::kBuffer, Space::kWorkgroup, Space::kPrivate}) Write(space, 1, 0);
  launch_->End(*group_);
  group_ = &launch_->Start(1);
  EXPECT_EQ(Read(10, Space::kWorkgroup, 1, 0), 1);
  EXPECT_EQ(Read(10, Space::kPrivate, 1, 0), 1);
  EXPECT_EQ(Read(10, Space::kBuffer, 1, 0), 0);
  launch_->ForgetBuffer(reinterpret_cast<uint64_t>(buffer_.data()), 4);
  EXPECT_EQ(Read(10, Space::kBuffer, 1, 0), 1);
}

TEST_F(Values, OnlyTheFirstAtomicFindsMemoryUninitialisedAndAnExchangeIsNoUse) {
  const auto update = [&](SiteId site, uint64_t word, bool exchanges) {
    return launch_->Update(*group_,
                           launch_.Words(site, Space::kWorkgroup, Action::kAtomic, 6, word, 0),
                           exchanges, origins_.data());
  };
  EXPECT_EQ(update(10, 0, true), 2);
  EXPECT_EQ(update(20, 0, false), 0);
  EXPECT_EQ(update(30, 1, false), 0);
  const std::vector<OwnedFinding> findings = Finish();
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].sites[0].line, 3);
  EXPECT_EQ(findings[0].count, 1);
}

TEST_F(Values, AnUnwrittenRegisterOrElementIsNamed) {
  launch_->UsesUninitialized(*group_, 30, 0, launch_->UnwrittenValue(*group_, 10, 0, "sum"),
                             Use::kBranch);
  launch_->UsesUninitialized(*group_, 30, 0, launch_->UnwrittenElement(*group_, 20, 0, 12),
                             Use::kPrinted);
  const std::vector<OwnedFinding> findings = Finish();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_TRUE(
      findings[0].message.starts_with("use of an uninitialised value from the variable sum;"));
  EXPECT_TRUE(
      findings[1].message.starts_with("use of an uninitialised value from data[3] in private"));
}

TEST_F(Values, HugePrivateArraysCostLittleUntilTheyAreFilled) {
  constexpr uint64_t kBytes = 512 << 10;
  for (uint32_t subgroup = 0; subgroup < 32; ++subgroup) {
    Accesses last = launch_.Words(20, Space::kPrivate, Action::kWrite, kAll, kBytes / 4 - 1, 0);
    last.subgroup = subgroup;
    launch_->Write(*group_, last, nullptr);
  }
  Finish();
  EXPECT_GT(CounterOf(session_, "check_peak_bytes"), 0);
  EXPECT_LT(CounterOf(session_, "check_peak_bytes"), 1024 * kBytes / 128);
}

TEST(Origins, WithoutRoomEachInvocationKeepsItsLatestReadAtEachSite) {
  Origins origins;
  uint64_t room = 2;
  const Origin early = origins.Add({.position = 77, .site = 1}, room);
  for (uint32_t i = 0; i < 1000; ++i) {
    const Origin origin = origins.Add({.position = i, .site = i % 2, .local = i % 3}, room);
    ASSERT_LE(origin, 2 + 2 * 3);
    ASSERT_EQ(origins[origin].position, i);
    ASSERT_EQ(origins[origin].local, i % 3);
  }
  EXPECT_EQ(origins[early].position, 77);
  origins.Clear(room);
  EXPECT_EQ(room, 2);
}

}  // namespace
}  // namespace davit::null::check
