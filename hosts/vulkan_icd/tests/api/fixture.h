// A Vulkan device for each test, which owns what the test makes. Of Davit, the tests use only its
// GLSL compiler, so all but the suites named `Davit...` pass on lavapipe too.

#ifndef DAVIT_HOSTS_VULKAN_ICD_TESTS_API_FIXTURE_H_
#define DAVIT_HOSTS_VULKAN_ICD_TESTS_API_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hosts/vulkan_icd/tests/api/instance.h"

// A command of an extension, which the loader does not export.
#define DAVIT_EXTENSION_COMMAND(name) \
  reinterpret_cast<PFN_##name>(vkGetDeviceProcAddr(device, #name))

namespace davit::icd::tests {

using Words = std::vector<uint32_t>;
using Commands = std::function<void(VkCommandBuffer)>;

inline constexpr auto kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
inline constexpr auto kUniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
inline constexpr auto kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
inline constexpr VkMemoryPropertyFlags kOnDevice = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
inline constexpr VkMemoryPropertyFlags kOnHost =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;

// An offset that is aligned for every use, in bytes and in words.
inline constexpr uint32_t kStep = 256;
inline constexpr uint32_t kStepWords = kStep / 4;

// In nanoseconds: a wait that must end, and one that must run out.
inline constexpr uint64_t kPatience = 60'000'000'000;
inline constexpr uint64_t kMoment = 2'000'000;

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceMemory memory = VK_NULL_HANDLE;
  std::span<uint32_t> words;  // Empty unless it is mapped.

  Words Read() const { return {words.begin(), words.end()}; }
  VkDescriptorBufferInfo Range(VkDeviceSize offset = 0, VkDeviceSize bytes = VK_WHOLE_SIZE) const {
    return {handle, offset, bytes};
  }
};
using Ranges = std::vector<VkDescriptorBufferInfo>;

struct Binding {
  uint32_t number = 0;
  VkDescriptorType type = kStorage;
  uint32_t count = 1;
  VkDescriptorBindingFlags flags = 0;
};

struct Kernel {
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  VkPipeline pipeline = VK_NULL_HANDLE;
};

struct PipelineChoices {
  const char* entry_point = "main";
  const VkSpecializationInfo* constants = nullptr;
  VkPipelineCache cache = VK_NULL_HANDLE;
  VkPipelineCreateFlags flags = 0;
  const void* chain = nullptr;
};

// A value is ignored for a binary semaphore.
struct Point {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  uint64_t value = 0;
};

struct Batch {
  std::vector<Point> waits{};
  std::vector<VkCommandBuffer> commands{};
  std::vector<Point> signals{};
  VkFence fence = VK_NULL_HANDLE;
};

// y[i] = y[i] * 10 + x[i] + amount, for a workgroup each. The digits of y tell what ran, in order.
inline constexpr std::string_view kAppendDigit = R"(
  layout(binding = 0) readonly buffer X { uint x[]; };
  layout(binding = 1) buffer Y { uint y[]; };
  layout(push_constant) uniform Parameters { uint amount; };
  void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = y[i] * 10 + x[i] + amount;
  })";

// Stores a value through a device address. The push constants are the address and the value.
inline constexpr std::string_view kStoreAtAddress = R"(
  #extension GL_EXT_buffer_reference : require
  layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
  layout(push_constant) uniform Parameters { Word target; uint value; };
  void main() { target.word = value; })";

inline Words AddressAndValue(VkDeviceAddress address, uint32_t value) {
  return {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32), value};
}

// The source needs no #version, and has workgroups of one invocation unless it says otherwise.
Words CompileGlsl(std::string_view source);
Words Assemble(std::string_view source, uint32_t version = 0x10300);

// Orders all commands before it with all after it, and with the host.
void Barrier(VkCommandBuffer commands);
void Copy(VkCommandBuffer commands, VkBuffer from, VkBuffer to, const VkBufferCopy& region);
void Push(VkCommandBuffer commands, VkPipelineLayout layout, const Words& words,
          uint32_t offset = 0);
// Binds the pipeline and the set, pushes the constants, dispatches a row and adds a barrier.
void Dispatch(VkCommandBuffer commands, const Kernel& kernel, VkDescriptorSet set,
              const Words& constants = {}, uint32_t workgroups = 1);
// Begins the command buffer, records the commands and a barrier, and ends it.
void RecordInto(VkCommandBuffer target, const Commands& commands,
                VkCommandBufferUsageFlags usage = 0);

class Vulkan : public testing::Test {
 protected:
  // A test that breaks Vulkan's rules on purpose is not `validated`.
  struct Setting {
    bool validated = true;
    bool robust = false;
  };

  Vulkan() = default;
  explicit Vulkan(Setting setting) : setting_(setting) {}

  // Opens a device with every feature of Vulkan 1.2 that it has, but for robustness.
  void SetUp() override;
  void TearDown() override;

  template <typename Handle>
  using Destroyer = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  template <typename Handle>
  Handle Keep(Handle handle, Destroyer<Handle> destroy) {
    const std::lock_guard lock(mutex_);
    kept_.emplace_back(handle, [this, handle, destroy] { destroy(device, handle, nullptr); });
    return handle;
  }

  template <typename Info, typename Handle>
  Handle Create(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                Destroyer<Handle> destroy, const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    Check(create(device, &info, nullptr, &handle));
    return Keep(handle, destroy);
  }

  // Now, and not when the test ends.
  void Destroy(const void* handle);
  void Destroy(const Buffer& buffer);

  uint32_t MemoryType(VkMemoryPropertyFlags flags) const;
  VkDeviceMemory Allocate(VkDeviceSize bytes, uint32_t type);
  std::span<uint32_t> Map(VkDeviceMemory memory, VkDeviceSize offset, size_t words) const;
  VkBuffer UnboundBuffer(VkDeviceSize bytes);
  Buffer BoundBuffer(size_t words, VkMemoryPropertyFlags flags);
  // Mapped.
  Buffer HostBuffer(const Words& words);
  VkDeviceAddress AddressOf(VkBuffer buffer) const;

  VkDescriptorSetLayout SetLayout(const std::vector<Binding>& bindings,
                                  VkDescriptorSetLayoutCreateFlags flags = 0);
  VkDescriptorPool DescriptorPool(uint32_t sets, const std::vector<VkDescriptorPoolSize>& sizes,
                                  VkDescriptorPoolCreateFlags flags = 0);
  // From a pool of its own.
  VkDescriptorSet Set(VkDescriptorSetLayout layout, const void* chain = nullptr);
  // With a storage buffer in each binding from 0.
  VkDescriptorSet SetOf(const Kernel& kernel, const Ranges& ranges);
  void Write(VkDescriptorSet set, uint32_t binding, const Ranges& ranges,
             VkDescriptorType type = kStorage, uint32_t element = 0) const;

  // With 128 bytes of push constants.
  VkPipelineLayout PipelineLayout(const std::vector<VkDescriptorSetLayout>& sets);
  VkShaderModule Module(const Words& spirv);
  static VkComputePipelineCreateInfo PipelineInfo(VkShaderModule shader, VkPipelineLayout layout,
                                                  const PipelineChoices& choices = {});
  VkPipeline Pipeline(VkShaderModule shader, VkPipelineLayout layout,
                      const PipelineChoices& choices = {});
  Kernel MakeKernel(std::string_view glsl, VkDescriptorSetLayout set_layout,
                    const PipelineChoices& choices = {});
  // With that many storage buffers, from binding 0.
  Kernel MakeKernel(std::string_view glsl, uint32_t buffers, const PipelineChoices& choices = {});

  VkCommandPool CommandPool();
  // From a pool of its own, unless one is given.
  VkCommandBuffer CommandBuffer(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                VkCommandPool pool = VK_NULL_HANDLE);
  VkCommandBuffer Record(const Commands& commands, VkCommandBufferUsageFlags usage = 0);

  VkFence Fence(VkFenceCreateFlags flags = 0);
  VkResult Wait(VkFence fence, uint64_t timeout = kPatience) const;
  VkSemaphore Timeline(uint64_t value = 0);
  void Signal(Point point) const;
  VkResult Wait(const std::vector<Point>& points, uint64_t timeout = kPatience,
                VkSemaphoreWaitFlags flags = 0) const;

  VkResult TrySubmit(const Batch& batch);
  void Submit(const Batch& batch) { Check(TrySubmit(batch)); }
  // Submits, and waits for the end.
  VkResult TryExecute(VkCommandBuffer commands);
  void Execute(VkCommandBuffer commands) { Check(TryExecute(commands)); }
  void Execute(const Commands& commands) { Execute(Record(commands)); }

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties = {};
  VkPhysicalDeviceMemoryProperties memory_properties = {};
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;  // The first of family 0.

 private:
  Setting setting_;
  std::mutex mutex_;
  std::vector<std::pair<const void*, std::function<void()>>> kept_;
  std::mutex queue_mutex_;
};

// For tests that need work which appends digits to one word.
class VulkanWithDigits : public Vulkan {
 protected:
  using Vulkan::Vulkan;
  void SetUp() override;

  void Append(VkCommandBuffer commands, uint32_t digit) const {
    Dispatch(commands, append_, set_, {digit});
  }
  VkCommandBuffer Appending(uint32_t digit, VkCommandBufferUsageFlags usage = 0) {
    return Record([&](VkCommandBuffer commands) { Append(commands, digit); }, usage);
  }
  uint32_t digits() const { return digits_.words[0]; }

 private:
  Kernel append_;
  Buffer digits_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

}  // namespace davit::icd::tests

#endif  // DAVIT_HOSTS_VULKAN_ICD_TESTS_API_FIXTURE_H_
