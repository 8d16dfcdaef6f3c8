#include "hosts/vulkan_icd/tests/api/fixture.h"

namespace davit::icd::tests {
namespace {

class DescriptorPools : public Vulkan {
 protected:
  using Vulkan::Vulkan;

  // Sets of two storage buffers each.
  VkResult Take(VkDescriptorPool pool, uint32_t count) {
    const std::vector layouts(count, SetLayout({{0}, {1}}));
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool,
        .descriptorSetCount = count,
        .pSetLayouts = layouts.data()};
    taken.resize(count);
    return vkAllocateDescriptorSets(device, &info, taken.data());
  }

  std::vector<VkDescriptorSet> taken;
};

TEST_F(DescriptorPools, FreedSetsMakeRoom) {
  VkDescriptorPool pool =
      DescriptorPool(2, {{kStorage, 4}}, VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT);
  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(Take(pool, 2), VK_SUCCESS);
    taken.push_back(VK_NULL_HANDLE);
    Check(vkFreeDescriptorSets(device, pool, 3, taken.data()));
  }
}

TEST_F(DescriptorPools, AResetMakesRoom) {
  VkDescriptorPool pool = DescriptorPool(2, {{kStorage, 4}});
  for (int round = 0; round < 3; ++round) {
    ASSERT_EQ(Take(pool, 2), VK_SUCCESS);
    Check(vkResetDescriptorPool(device, pool, 0));
  }
}

TEST_F(DescriptorPools, SizesOfOneTypeAddUp) {
  EXPECT_EQ(Take(DescriptorPool(2, {{kStorage, 1}, {kStorage, 3}}), 2), VK_SUCCESS);
}

// Vulkan lets a driver go past a pool's size, and the layer warns of any attempt.
class DavitDescriptorPools : public DescriptorPools {
 protected:
  DavitDescriptorPools() : DescriptorPools({.validated = false}) {}
};

TEST_F(DavitDescriptorPools, ARequestThatDoesNotFitTakesNothing) {
  for (VkDescriptorPool pool :
       {DescriptorPool(2, {{kStorage, 100}}), DescriptorPool(100, {{kStorage, 5}})}) {
    EXPECT_EQ(Take(pool, 3), VK_ERROR_OUT_OF_POOL_MEMORY);
    EXPECT_THAT(taken, testing::Each(testing::IsNull()));
    EXPECT_EQ(Take(pool, 2), VK_SUCCESS);
    EXPECT_EQ(Take(pool, 1), VK_ERROR_OUT_OF_POOL_MEMORY);
  }
}

}  // namespace
}  // namespace davit::icd::tests
