#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>

#include "backends/null/checker/spirv/testing.h"
#include "davit/davit.hpp"

namespace davit {
namespace {

TEST_F(CheckedSpirv, AVariableIsUnwrittenAgainInEachCall) {
  EXPECT_EQ(Found(R"(uint Pick(uint i) { uint a[12]; a[i] = i; return a[0]; }
    void main() { for (uint i = 0; i < data[2]; ++i) fresh[id] = Pick(i); })"),
            "uninitialized a 0 @1,2");
}

TEST_F(CheckedSpirv, AnOutParameterHasItsOwnName) {
  EXPECT_EQ(Found(R"(void Find(out uint place) { if (id != 5) place = 1; }
    void main() { uint x; Find(x);
      data[id] = x; })"),
            "uninitialized place @2,3");
}

TEST_F(CheckedSpirv, AnArrayOfConstantsIsNoTableWhereItIsWrittenOnlySometimes) {
  EXPECT_EQ(Found(R"(void main() { uint a[12]; if (id != 7) a[3] = 1;
    fresh[id] = a[data[3]]; })"),
            "uninitialized a 3 @2,2");
  EXPECT_THAT(message_, testing::HasSubstr("private"));
}

TEST_F(CheckedSpirv, ABranchThatBecomesASelectIsOneFinding) {
  EXPECT_EQ(Found(R"(void main() { bool flag; if (id != 7) flag = true; uint x = 1;
    if (!flag) x = id;
    data[id] = x; })"),
            "uninitialized flag @2,2");
}

TEST_F(CheckedSpirv, AnUnwrittenDivisorIsNotTakenForZero) {
  EXPECT_EQ(Found("void main() { uint count; data[id] = id / count; }"),
            "uninitialized count @1,1");
}

TEST_F(CheckedSpirv, CopiesAndValuesThatAreNotChosenAreNoUse) {
  EXPECT_EQ(Found(R"(struct S { uint set; uint spare; };
    shared S all[64];
    void main() {
      S s; s.set = id; all[id] = s;
      barrier();
      const S other = all[63 - id];
      uint x = fresh[id];
      data[id] = mix(x, other.set, id < 64) + x * (id / 64) + (x & 0);
    })"),
            "");
}

TEST_F(CheckedSpirv, AWordIsDefinedBitByBit) {
  EXPECT_EQ(Found(R"(shared uint fields[64];
    void main() {
      uint word, words[12];
      for (int i = 0; i < data[8]; ++i) word = bitfieldInsert(word, id, 4 * i, 4);
      words[id % 12] = (words[id % 12] & 0xffff0000u) | 5;
      fields[id] = (fields[id] & ~0xffu) | 7;
      fresh[id] = (fresh[id] & ~0xffu) | 7;
      u8vec4 bytes; bytes.y = uint8_t(id);
      data[id + 64] = word + uint16_t(words[id % 12]) + (fields[id] & 0xff) + (pack32(bytes) << 16 >> 24);
    })"),
            "");
  EXPECT_EQ(Found(R"(void main() { uint word;
    for (int i = 0; i < data[7]; ++i) word = bitfieldInsert(word, id, 4 * i, 4);
    fresh[id] = word; })"),
            "uninitialized word @2,3");
}

TEST_F(CheckedSpirv, AtomicsMayFillAWordByteByByte) {
  const auto pack = [](const std::string& clears) {
    return absl::StrCat(R"(void main() { const uint shift = id % 4 * 8;
      if ()",
                        clears, R"() atomicAnd(fresh[id / 4], ~(0xffu << shift));
      if (id != 6) atomicOr(fresh[id / 4], (id + 1) << shift);
      barrier();
      data[id] = fresh[id / 4]; })");
  };
  EXPECT_EQ(Found(pack("true")), "");
  EXPECT_EQ(Found(pack("id != 9")), "uninitialized fresh 2 @3,3");
  EXPECT_EQ(Found(pack("id != 6")), "uninitialized fresh 1 @5,5");
  EXPECT_EQ(Found("void main() { atomicAnd(fresh[3], 1); }"), "uninitialized fresh 3 @1,1");
  EXPECT_EQ(Found("void main() { data[id] = atomicOr(fresh[3], 0); }"),
            "uninitialized fresh 3 @1,1");
}

TEST_F(CheckedSpirv, ACopyNamesTheMemberThatWasNotWritten) {
  EXPECT_EQ(Found(R"(struct S { uint set; uint spare[3]; };
    void main() { S s; s.set = id; s.spare[0] = 0;
      const S copy = s;
      data[id] = copy.set + copy.spare[2]; })"),
            "uninitialized s @3,4");
  EXPECT_THAT(message_, testing::HasSubstr("the variable s.spare[2]"));
}

TEST_F(CheckedSpirv, AShuffleTakesTheOriginOfItsSourceLane) {
  EXPECT_EQ(Found(R"(void main() { uint x; if (id % 32 < 4) x = id;
    data[id] = subgroupShuffle(x, id % 4);
    uint sum = subgroupInclusiveAdd(x); if (id % 32 < 4) data[id] = sum;
    uint far = subgroupShuffle(x, 4);
    if (id == 0) data[id] = far;
    uint all = subgroupAdd(x);
    if (id == 0) data[id] = all; })"),
            "uninitialized x @4,5; uninitialized x @6,7");
}

TEST_F(CheckedSpirv, AFloatTimesZeroIsStillUninitialised) {
  EXPECT_EQ(Found(R"(void main() { const float beta = data[0];
    fresh[id] = uint(sin(beta * uintBitsToFloat(fresh[id]))); })"),
            "uninitialized fresh 0 @2,2");
}

TEST_F(CheckedSpirv, WorkgroupMemoryThatTheKernelClearsIsWrittenAndInOrder) {
  EXPECT_EQ(Found(Glsl(R"(shared uint tile[100] = {};
    void main() { data[id] = tile[99 - id]; })",
                       "#extension GL_EXT_null_initializer : require")),
            "");
}

TEST_F(CheckedSpirv, FusesAsAnUncheckedKernelDoes) {
  const Program program = Glsl(R"(void main() {
    float x = 1.0 / float(id + 3), unused[40], product = x * x;
    unused[uint(product)] = 1;
    if (product > 1) {}
    data[id] = floatBitsToUint(product - float(1.0lf / double((id + 3) * (id + 3))));
  })");
  const auto run = [&](const Device& device) {
    const Pipeline pipeline = device.create_pipeline(program);
    Queue queue = device.create_queue();
    const Buffer results = device.create_buffer(256);
    const Buffer spare = device.create_buffer(256);
    queue.run(CommandList().dispatch(pipeline, launch_, {results, spare}));
    return queue.read<uint32_t>(results);
  };
  EXPECT_EQ(run(device_), run(Device::open("null")));
}

}  // namespace
}  // namespace davit
