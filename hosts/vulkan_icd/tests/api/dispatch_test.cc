#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

// Counts the runs of each workgroup of a grid of up to 4 x 4 x 4, and keeps the grid's size.
constexpr std::string_view kCountWorkgroups = R"(
  layout(local_size_x = 2, local_size_y = 3) in;
  layout(binding = 0) buffer Y { uint runs[4][4][4]; uint grid[3]; };
  void main() {
    if (gl_LocalInvocationIndex != 5) return;
    uvec3 id = gl_GlobalInvocationID / gl_WorkGroupSize;
    if (id == gl_WorkGroupID) runs[id.z][id.y][id.x] += 1;
    for (int axis = 0; axis < 3; ++axis) atomicMax(grid[axis], gl_NumWorkGroups[axis]);
  })";

class Dispatches : public Vulkan {
 protected:
  using Triple = VkDispatchIndirectCommand;

  Words Count(const Commands& dispatch, VkPipelineCreateFlags flags = 0) {
    const Kernel kernel = MakeKernel(kCountWorkgroups, 1, {.flags = flags});
    const Buffer y = HostBuffer(Words(67));
    VkDescriptorSet set = SetOf(kernel, {y.Range()});
    Execute([&](VkCommandBuffer commands) {
      vkCmdBindDescriptorSets(commands, kCompute, kernel.layout, 0, 1, &set, 0, nullptr);
      vkCmdBindPipeline(commands, kCompute, kernel.pipeline);
      dispatch(commands);
    });
    return y.Read();
  }

  static Words Once(Triple size, Triple base = {}) {
    Words words(64);
    for (uint32_t index = 0; index < 64; ++index) {
      words[index] = index % 4 - base.x < size.x && index / 4 % 4 - base.y < size.y &&
                     index / 16 - base.z < size.z;
    }
    words.insert(words.end(), {size.x, size.y, size.z});
    return words;
  }
};

TEST_F(Dispatches, EachWorkgroupRunsOnce) {
  EXPECT_EQ(Count([](VkCommandBuffer commands) { vkCmdDispatch(commands, 4, 2, 3); }),
            Once({4, 2, 3}));
}

TEST_F(Dispatches, AnEmptyGridRunsNothing) {
  const Buffer grid = HostBuffer({2, 2, 0});
  EXPECT_EQ(Count([&](VkCommandBuffer commands) {
              vkCmdDispatch(commands, 0, 1, 1);
              vkCmdDispatch(commands, 1, 0, 1);
              vkCmdDispatchIndirect(commands, grid.handle, 0);
            }),
            Words(67));
}

TEST_F(Dispatches, ABaseMovesTheWorkgroupsAndNotTheirCount) {
  EXPECT_EQ(Count([](VkCommandBuffer commands) { vkCmdDispatchBase(commands, 1, 2, 3, 3, 2, 1); },
                  VK_PIPELINE_CREATE_DISPATCH_BASE_BIT),
            Once({3, 2, 1}, {1, 2, 3}));
}

TEST_F(Dispatches, ABaseDoesNotOutlastItsDispatch) {
  EXPECT_EQ(Count(
                [](VkCommandBuffer commands) {
                  vkCmdDispatchBase(commands, 1, 1, 1, 0, 0, 0);
                  vkCmdDispatch(commands, 2, 1, 1);
                },
                VK_PIPELINE_CREATE_DISPATCH_BASE_BIT),
            Once({2, 1, 1}));
}

TEST_F(Dispatches, AnIndirectGridIsReadWhenItsTurnComes) {
  const Buffer grid = BoundBuffer(4, kOnDevice);
  EXPECT_EQ(Count([&](VkCommandBuffer commands) {
              const Triple size = {3, 4, 2};
              vkCmdUpdateBuffer(commands, grid.handle, 4, sizeof(size), &size);
              Barrier(commands);
              vkCmdDispatchIndirect(commands, grid.handle, 4);
            }),
            Once({3, 4, 2}));
}

}  // namespace
}  // namespace davit::icd::tests
