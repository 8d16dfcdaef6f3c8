#include "hosts/vulkan_icd/instance/offer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "hosts/vulkan_icd/failure.h"

namespace davit::icd {
namespace {

using testing::HasSubstr;

Offer OfferWith(std::vector<std::string> capabilities) {
  return Offer({.capabilities = std::move(capabilities)});
}

template <typename Structure>
Structure FeaturesOf(const Offer& offer, VkStructureType type) {
  Structure wanted = {.sType = type};
  VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                   .pNext = &wanted};
  offer.Describe(all);
  return wanted;
}

std::string RefusalOf(const Offer& offer, const VkDeviceCreateInfo& request, VkResult expected) {
  try {
    offer.Grant(request);
  } catch (const Failure& failure) {
    EXPECT_EQ(failure.result(), expected);
    return failure.what();
  }
  return "granted";
}

TEST(Offer, ACapabilityBringsItsExtensionAndItsFeatureInBothStructures) {
  for (const bool has : {false, true}) {
    const Offer offer = OfferWith({has ? DAVIT_CAP_DEVICE_ADDRESSES : DAVIT_CAP_INT8});
    const auto core = FeaturesOf<VkPhysicalDeviceVulkan12Features>(
        offer, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const auto own = FeaturesOf<VkPhysicalDeviceBufferDeviceAddressFeatures>(
        offer, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES);
    EXPECT_EQ(offer.HasExtension("VK_KHR_buffer_device_address"), has);
    EXPECT_EQ(core.bufferDeviceAddress, has);
    EXPECT_EQ(own.bufferDeviceAddress, has);
    EXPECT_EQ(core.shaderInt8, !has);
    EXPECT_FALSE(own.bufferDeviceAddressCaptureReplay);
  }
}

TEST(Offer, AnAtomicOnDoublesNeedsDoublesToo) {
  const auto atomics = [](const Offer& offer) {
    return FeaturesOf<VkPhysicalDeviceShaderAtomicFloatFeaturesEXT>(
        offer, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
  };
  const auto narrow = atomics(OfferWith({DAVIT_CAP_FLOAT_ATOMICS}));
  const auto wide = atomics(OfferWith({DAVIT_CAP_FLOAT_ATOMICS, DAVIT_CAP_FLOAT64}));
  EXPECT_TRUE(narrow.shaderBufferFloat32AtomicAdd);
  EXPECT_FALSE(narrow.shaderBufferFloat64AtomicAdd);
  EXPECT_TRUE(wide.shaderBufferFloat64AtomicAdd);
  EXPECT_FALSE(wide.shaderImageFloat32Atomics);
}

TEST(Offer, AQueryClearsWhatIsAbsentAndSkipsUnknownStructures) {
  VkPhysicalDeviceMultiviewFeatures known = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES, .multiview = VK_TRUE};
  VkPhysicalDeviceRayQueryFeaturesKHR unknown = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR,
      .pNext = &known,
      .rayQuery = 7};
  VkPhysicalDeviceFeatures2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                   .pNext = &unknown,
                                   .features = {.inheritedQueries = VK_TRUE}};
  OfferWith({DAVIT_CAP_INT64}).Describe(all);
  EXPECT_TRUE(all.features.shaderInt64);
  EXPECT_FALSE(all.features.inheritedQueries);
  EXPECT_FALSE(known.multiview);
  EXPECT_EQ(unknown.rayQuery, 7U);
}

TEST(Offer, ARefusalNamesAllThatIsMissing) {
  const Offer offer = OfferWith({});
  const VkPhysicalDeviceVulkan12Features chained = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .shaderFloat16 = VK_TRUE,
      .timelineSemaphore = VK_TRUE};
  const VkPhysicalDeviceFeatures plain = {.geometryShader = VK_TRUE};
  EXPECT_THAT(RefusalOf(offer, {.pNext = &chained, .pEnabledFeatures = &plain},
                        VK_ERROR_FEATURE_NOT_PRESENT),
              HasSubstr("lacks geometryShader, shaderFloat16;"));
  const char* const names[] = {"VK_KHR_swapchain", "VK_KHR_maintenance1", "VK_EXT_memory_budget"};
  EXPECT_THAT(RefusalOf(offer, {.enabledExtensionCount = 3, .ppEnabledExtensionNames = names},
                        VK_ERROR_EXTENSION_NOT_PRESENT),
              HasSubstr("lacks VK_KHR_swapchain, VK_EXT_memory_budget;"));
}

TEST(Offer, RobustAccessNeedsDefinedResultsAndIsOffUnlessAskedFor) {
  const VkPhysicalDeviceFeatures plain = {.robustBufferAccess = VK_TRUE};
  const VkPhysicalDeviceFeatures2 chained = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                             .features = plain};
  const Offer offer = OfferWith({DAVIT_CAP_DEFINED_RESULTS});
  EXPECT_FALSE(offer.Grant({}).robust_buffer_access);
  EXPECT_TRUE(offer.Grant({.pEnabledFeatures = &plain}).robust_buffer_access);
  EXPECT_TRUE(offer.Grant({.pNext = &chained}).robust_buffer_access);
  EXPECT_THAT(RefusalOf(OfferWith({}), {.pNext = &chained}, VK_ERROR_FEATURE_NOT_PRESENT),
              HasSubstr("robustBufferAccess"));
}

}  // namespace
}  // namespace davit::icd
