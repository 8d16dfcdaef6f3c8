#include <algorithm>

#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// Enough for a driver to notice that work repeats, and to take a faster path for it.
constexpr uint32_t kRepeats = 6;

// Work of every kind, with all that can differ between two recordings of it.
struct Work {
  Kernel kernel;
  Buffer x;
  Buffer y;
  VkDeviceSize y_offset = 0;
  uint32_t amount = 1;
  uint32_t updated = 2;
  uint32_t filled = 3;
  uint32_t workgroups = 2;
};

class Reuse : public Vulkan {
 protected:
  using Vulkan::Vulkan;

  void SetUp() override {
    Vulkan::SetUp();
    work = {.kernel = MakeKernel(kAppendDigit, 2),
            .x = BoundBuffer(2, kOnDevice),
            .y = HostBuffer(Words(kStepWords + 2))};
    reused = CommandBuffer();
    set_ = Set(work.kernel.set_layout);
  }

  void RecordWork(VkCommandBuffer target) {
    Write(set_, 0, {work.x.Range(), work.y.Range(work.y_offset)});
    RecordInto(target, [&](VkCommandBuffer commands) {
      vkCmdUpdateBuffer(commands, work.x.handle, 0, 4, &work.updated);
      vkCmdFillBuffer(commands, work.x.handle, 4, 4, work.filled);
      Barrier(commands);
      for (int pass = 0; pass < 3; ++pass) {
        Dispatch(commands, work.kernel, set_, {work.amount}, work.workgroups);
      }
    });
  }

  void ExpectWorkDoneBy(VkCommandBuffer commands) {
    std::ranges::fill(work.y.words, 0);
    Execute(commands);
    Words expected(work.y.words.size());
    const Words x = {work.updated, work.filled};
    for (uint32_t index = 0; index < work.workgroups; ++index) {
      expected[work.y_offset / 4 + index] = (x[index] + work.amount) * 111;
    }
    EXPECT_EQ(work.y.Read(), expected);
  }

  void RecordAndCheck(uint32_t times) {
    for (uint32_t repeat = 0; repeat < times; ++repeat) {
      RecordWork(reused);
      ExpectWorkDoneBy(reused);
    }
  }

  // Both after the work has settled, and while it changes each time.
  void ExpectToFollow(const std::function<void(uint32_t round)>& change) {
    for (uint32_t round = 0; round < kRepeats; ++round) {
      SCOPED_TRACE(round);
      RecordAndCheck(round < 2 ? kRepeats : 1);
      change(round);
    }
    RecordAndCheck(kRepeats);
  }

  Work work;
  VkCommandBuffer reused = VK_NULL_HANDLE;

 private:
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

TEST_F(Reuse, ACommandBufferDoesItsWorkEachTime) {
  RecordWork(reused);
  for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) ExpectWorkDoneBy(reused);
}

TEST_F(Reuse, TheSameWorkMayComeInNewCommandBuffers) {
  for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
    VkCommandPool pool = CommandPool();
    VkCommandBuffer commands = CommandBuffer(VK_COMMAND_BUFFER_LEVEL_PRIMARY, pool);
    RecordWork(commands);
    ExpectWorkDoneBy(commands);
    Destroy(pool);
  }
}

TEST_F(Reuse, PushConstantsMayChange) {
  ExpectToFollow([&](uint32_t) { ++work.amount; });
}

TEST_F(Reuse, TheDataOfAnUpdateMayChange) {
  ExpectToFollow([&](uint32_t) { ++work.updated; });
}

TEST_F(Reuse, TheValueOfAFillMayChange) {
  ExpectToFollow([&](uint32_t) { ++work.filled; });
}

TEST_F(Reuse, TheGridMayChange) {
  ExpectToFollow([&](uint32_t round) { work.workgroups = round % 3; });
}

TEST_F(Reuse, AnOffsetMayChange) {
  ExpectToFollow([&](uint32_t) { work.y_offset = kStep - work.y_offset; });
}

TEST_F(Reuse, BuffersMayTakeTurns) {
  Buffer spare = HostBuffer(work.y.Read());
  ExpectToFollow([&](uint32_t) { std::swap(work.y, spare); });
}

// The new objects are likely to get the handles of the old ones.
TEST_F(Reuse, BuffersMayBeDestroyedAndMadeAgain) {
  ExpectToFollow([&](uint32_t) {
    Destroy(work.x);
    Destroy(work.y);
    work.y = HostBuffer(Words(2));
    work.x = BoundBuffer(2, kOnDevice);
  });
}

TEST_F(Reuse, APipelineMayBeDestroyedAndAnotherMade) {
  VkShaderModule shader = Module(CompileGlsl(R"(
    layout(constant_id = 0) const uint amount = 0;
    layout(binding = 0) readonly buffer X { uint x[]; };
    layout(binding = 1) buffer Y { uint y[]; };
    void main() { y[gl_WorkGroupID.x] = y[gl_WorkGroupID.x] * 10 + x[gl_WorkGroupID.x] + amount; })"));
  const uint32_t pushed = work.amount;
  for (uint32_t amount = 2; amount < 5; ++amount) {
    Destroy(work.kernel.pipeline);
    const VkSpecializationMapEntry entry = {0, 0, 4};
    const VkSpecializationInfo constants = {1, &entry, 4, &amount};
    work.kernel.pipeline = Pipeline(shader, work.kernel.layout, {.constants = &constants});
    for (uint32_t repeat = 0; repeat < kRepeats; ++repeat) {
      work.amount = pushed;
      RecordWork(reused);
      work.amount = amount;
      ExpectWorkDoneBy(reused);
    }
  }
}

TEST_F(Reuse, WorkThatIsPendingKeepsItsOwnValues) {
  const Buffer digits = HostBuffer({0});
  VkDescriptorSet set = SetOf(work.kernel, {work.x.Range(), digits.Range()});
  for (uint32_t digit = 1; digit <= 9; ++digit) {
    Submit({.commands = {Record([&](VkCommandBuffer commands) {
              const uint32_t half = digit / 2;
              vkCmdUpdateBuffer(commands, work.x.handle, 0, 4, &half);
              Barrier(commands);
              Dispatch(commands, work.kernel, set, {digit - half});
            })}});
  }
  Check(vkQueueWaitIdle(queue));
  EXPECT_EQ(digits.Read(), Words({123456789}));
}

TEST_F(Reuse, InputsAndIndirectGridsAreReadAnewEachTime) {
  const Buffer x = HostBuffer(Words(kRepeats));
  const Buffer y = HostBuffer(Words(kRepeats));
  const Buffer grid = HostBuffer({0, 1, 1});
  VkDescriptorSet set = SetOf(work.kernel, {x.Range(), y.Range()});
  RecordInto(reused, [&](VkCommandBuffer commands) {
    Dispatch(commands, work.kernel, set, {0});
    vkCmdDispatchIndirect(commands, grid.handle, 0);
  });
  for (uint32_t repeat = 1; repeat <= kRepeats; ++repeat) {
    std::ranges::fill(x.words, repeat);
    std::ranges::fill(y.words, 0);
    grid.words[0] = repeat;
    Execute(reused);
    Words expected(kRepeats);
    std::fill_n(expected.begin(), repeat, repeat);
    expected[0] = repeat * 11;
    EXPECT_EQ(y.Read(), expected);
  }
}

using DavitReuse = Reuse;

// `null` knows which addresses are live, so a store tells whether the memory is still held.
TEST_F(DavitReuse, FreedMemoryIsReleasedThoughItsWorkWasRepeated) {
  if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) GTEST_SKIP() << "needs null";
  const Kernel store = MakeKernel(kStoreAtAddress, 0U);
  const Words constants = AddressAndValue(AddressOf(work.x.handle), 1);
  VkCommandBuffer probe = Record(
      [&](VkCommandBuffer commands) { Dispatch(commands, store, VK_NULL_HANDLE, constants); });
  RecordAndCheck(kRepeats);
  ASSERT_EQ(TryExecute(probe), VK_SUCCESS);
  Destroy(work.x);
  EXPECT_EQ(TryExecute(probe), VK_ERROR_DEVICE_LOST);
}

}  // namespace
}  // namespace davit::icd::tests
