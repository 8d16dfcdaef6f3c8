// The shapes of cooperative matrices.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "davit/backend.hpp"
#include "hosts/vulkan_icd/instance/physical_device.h"

#ifdef VK_KHR_cooperative_matrix

namespace davit::icd {
namespace {

constexpr VkComponentTypeKHR kNoComponent = VK_COMPONENT_TYPE_MAX_ENUM_KHR;

VkComponentTypeKHR ComponentOf(ScalarType type) {
  constexpr std::pair<ScalarType, VkComponentTypeKHR> kComponents[] = {
      {ScalarType::kInt8, VK_COMPONENT_TYPE_SINT8_KHR},
      {ScalarType::kUint8, VK_COMPONENT_TYPE_UINT8_KHR},
      {ScalarType::kInt16, VK_COMPONENT_TYPE_SINT16_KHR},
      {ScalarType::kUint16, VK_COMPONENT_TYPE_UINT16_KHR},
      {ScalarType::kInt32, VK_COMPONENT_TYPE_SINT32_KHR},
      {ScalarType::kUint32, VK_COMPONENT_TYPE_UINT32_KHR},
      {ScalarType::kInt64, VK_COMPONENT_TYPE_SINT64_KHR},
      {ScalarType::kUint64, VK_COMPONENT_TYPE_UINT64_KHR},
      {ScalarType::kFloat16, VK_COMPONENT_TYPE_FLOAT16_KHR},
      {ScalarType::kFloat32, VK_COMPONENT_TYPE_FLOAT32_KHR},
      {ScalarType::kFloat64, VK_COMPONENT_TYPE_FLOAT64_KHR}};
  for (const auto& [scalar, component] : kComponents) {
    if (scalar == type) return component;
  }
  return kNoComponent;
}

}  // namespace

VkResult GetPhysicalDeviceCooperativeMatrixPropertiesKHR(VkPhysicalDevice device, uint32_t* count,
                                                         VkCooperativeMatrixPropertiesKHR* all) {
  std::vector<MatrixShape> shapes = PhysicalDevice::From(device).info().matrix_shapes;
  std::erase_if(shapes, [](const MatrixShape& shape) {
    return std::ranges::any_of(
        std::array{shape.a_type, shape.b_type, shape.c_type, shape.result_type},
        [](ScalarType type) { return ComponentOf(type) == kNoComponent; });
  });
  return Enumerate(shapes, count, all, [](const MatrixShape& shape, auto& target) {
    target = {.sType = target.sType,
              .pNext = target.pNext,
              .MSize = shape.m,
              .NSize = shape.n,
              .KSize = shape.k,
              .AType = ComponentOf(shape.a_type),
              .BType = ComponentOf(shape.b_type),
              .CType = ComponentOf(shape.c_type),
              .ResultType = ComponentOf(shape.result_type),
              .saturatingAccumulation = shape.saturating,
              .scope = VK_SCOPE_SUBGROUP_KHR};
  });
}

}  // namespace davit::icd

#endif
