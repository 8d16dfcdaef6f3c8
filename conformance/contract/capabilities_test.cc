// What a device says of itself is true: what it claims works, and the rest is refused.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Capabilities : public Contract {
 protected:
  // `use` checks its own results.
  void ExpectOnlyWith(std::string_view capability, const std::function<void()>& use) const {
    if (device_.has(capability)) {
      use();
    } else {
      EXPECT_TRUE(Lacks(capability, use));
    }
  }

  template <typename T>
  void ExpectType(std::string_view capability, const std::string& type, T one, T two) const {
    Need(DAVIT_CAP_SPIRV);
    ExpectOnlyWith(capability, [&] {
      const Pipeline pipeline = device_.create_pipeline(
          Program::from_source(KernelSource("typed"), "typed.comp", {.defines = {"T=" + type}}));
      EXPECT_EQ(
          dispatch(pipeline, {.grid = {1}}, {std::vector<T>(4, one)})[0].template to_vector<T>(),
          std::vector<T>(4, two));
    });
  }

  void ExpectAffine(const PipelineOptions& options, const LaunchPlan& launch) const {
    EXPECT_EQ(OutputOf(Build("affine", options), launch, {Words{3, 4}}), (Words{7, 9}));
  }
};

using Limits = Contract;

TEST_F(Capabilities, TheBackendAndItsDevicesDescribeThemselves) {
  const Backend& backend = device_.backend();
  EXPECT_NE(backend.info().name, "");
  EXPECT_NE(backend.info().path, "");
  EXPECT_LT(backend.info().default_device, backend.device_count());
  EXPECT_EQ(backend.device_info(backend.info().default_device).name, device_.info().name);
  for (uint32_t ordinal = 0; ordinal < backend.device_count(); ++ordinal) {
    const DeviceInfo info = backend.device_info(ordinal);
    EXPECT_NE(info.name, "");
    EXPECT_GT(info.max_buffer_bytes, 0U);
    EXPECT_EQ(std::set<std::string>(info.capabilities.begin(), info.capabilities.end()).size(),
              info.capabilities.size());
  }
}

TEST_F(Capabilities, AnUnknownExtensionIsNull) {
  EXPECT_EQ(device_.backend().extension("conformance.no_such_extension"), nullptr);
}

TEST_F(Capabilities, Spirv) {
  ExpectOnlyWith(DAVIT_CAP_SPIRV, [&] {
    EXPECT_EQ(OutputOf(device_.create_pipeline(KernelNamed("step")), StepLaunch(1, 2), {Words{1}}),
              Words{5});
  });
}

TEST_F(Capabilities, AnUnknownBuiltinKernelIsRefused) {
  const auto create = [&] {
    device_.create_pipeline(Program::builtin("no_such_kernel"), {.plan = BindingPlan{}});
  };
  ExpectOnlyWith(DAVIT_CAP_BUILTIN_KERNELS, [&] {
    if (!device_.has(DAVIT_CAP_BUILTIN_KERNELS)) create();
    EXPECT_THROW(create(), Error);
  });
}

TEST_F(Capabilities, Int8) { ExpectType<int8_t>(DAVIT_CAP_INT8, "int8_t", -21, -42); }
TEST_F(Capabilities, Int16) { ExpectType<int16_t>(DAVIT_CAP_INT16, "int16_t", -300, -600); }
TEST_F(Capabilities, Int64) {
  ExpectType<uint64_t>(DAVIT_CAP_INT64, "uint64_t", 0x1'8000'0001, 0x3'0000'0002);
}
TEST_F(Capabilities, Float16) {
  ExpectType<uint16_t>(DAVIT_CAP_FLOAT16, "float16_t", 0x3e00, 0x4200);
}
TEST_F(Capabilities, Float64) { ExpectType<double>(DAVIT_CAP_FLOAT64, "double", 0.1, 0.2); }

TEST_F(Capabilities, Unchecked) {
  ExpectOnlyWith(DAVIT_CAP_UNCHECKED,
                 [&] { ExpectAffine({.unchecked = true}, AffineLaunch(2, 2, 1)); });
}

TEST_F(Capabilities, FastMath) {
  ExpectOnlyWith(DAVIT_CAP_FAST_MATH,
                 [&] { ExpectAffine({.fast_math = true}, AffineLaunch(2, 2, 1)); });
}

TEST_F(Capabilities, Cooperative) {
  LaunchPlan launch = AffineLaunch(2, 2, 1);
  launch.cooperative = true;
  ExpectOnlyWith(DAVIT_CAP_COOPERATIVE, [&] { ExpectAffine({}, launch); });
  ExpectOnlyWith(DAVIT_CAP_COOPERATIVE,
                 [&] { EXPECT_GT(Build("affine").max_cooperative_workgroups(), 0U); });
}

TEST_F(Capabilities, Fixpoint) {
  const Pipeline step = Build("step");
  LaunchPlan launch = StepLaunch(1, 1);
  launch.fixpoint_iterations = 3;
  ExpectOnlyWith(DAVIT_CAP_FIXPOINT,
                 [&] { EXPECT_EQ(OutputOf(step, launch, {Words{1}}), Words{40}); });
  launch = StepLaunch(1, 1);
  launch.changed = step.word("state");
  ExpectOnlyWith(DAVIT_CAP_FIXPOINT,
                 [&] { EXPECT_EQ(OutputOf(step, launch, {Words{1}}), Words{1}); });
}

TEST_F(Capabilities, IndirectDispatch) {
  const Pipeline step = Build("step");
  const Buffer state = Upload(Words(192));
  const Buffer grid = Upload(Words{9, 0, 1, 1});
  ExpectOnlyWith(DAVIT_CAP_INDIRECT_DISPATCH, [&] {
    queue_.run(CommandList()
                   .fill(grid.range(4, 4), 2U)
                   .dispatch_indirect(step, StepLaunch(0, 1), {state}, grid.range(4, 12)));
    Words expected(128, 1);
    expected.resize(192);
    EXPECT_TRUE(Same(Download(state), expected));
  });
}

TEST_F(Capabilities, DynamicShared) {
  Need(DAVIT_CAP_SPIRV);
  ExpectOnlyWith(DAVIT_CAP_DYNAMIC_SHARED, [&] {
    const Pipeline reverse =
        Build("reverse", {.plan = reflect(KernelNamed("reverse")).add_shared("tile")});
    EXPECT_EQ(OutputOf(reverse, {.element_count = 3, .shared_bytes = 12}, {Words{1, 2, 3}}),
              (Words{3, 2, 1}));
  });
}

TEST_F(Capabilities, Timestamps) {
  const Buffer stamp = Upload(Words(2, UINT32_MAX));
  ExpectOnlyWith(DAVIT_CAP_TIMESTAMPS, [&] {
    queue_.run(CommandList().timestamp(stamp));
    EXPECT_NE(Download(stamp), Words(2, UINT32_MAX));
  });
}

TEST_F(Capabilities, HostMemory) {
  ExpectOnlyWith(DAVIT_CAP_HOST_MEMORY,
                 [&] { EXPECT_EQ(Upload(Words{8}, Memory::kHost).host<uint32_t>()[0], 8U); });
}

TEST_F(Capabilities, ManagedMemory) {
  ExpectOnlyWith(DAVIT_CAP_MANAGED_MEMORY,
                 [&] { EXPECT_EQ(Upload(Words{8}, Memory::kManaged).host<uint32_t>()[0], 8U); });
}

TEST_F(Capabilities, MemoryBudget) {
  ExpectOnlyWith(DAVIT_CAP_MEMORY_BUDGET, [&] { EXPECT_GT(device_.budget().total_bytes, 0U); });
}

TEST_F(Capabilities, Interop) {
  const Buffer buffer = Upload(Words{8});
  EXPECT_EQ(buffer.address() != 0,
            device_.has(DAVIT_CAP_INTEROP) || device_.has(DAVIT_CAP_DEVICE_ADDRESSES));
  ExpectOnlyWith(DAVIT_CAP_INTEROP, [&] {
    EXPECT_EQ(Download(device_.import_buffer(std::max<uint64_t>(buffer.address(), 4), 4)),
              Words{8});
  });
  ExpectOnlyWith(DAVIT_CAP_INTEROP, [&] {
    EXPECT_EQ(device_.create_queue({.stream = queue_.stream()}).read<uint32_t>(buffer), Words{8});
  });
}

TEST_F(Capabilities, Peers) {
  const Device other = Device::open(device_.backend());
  const Queue other_queue = other.create_queue();
  const Buffer source = other.create_buffer(4);
  const Buffer target = Upload(Words{1});
  const Ticket filled = other_queue.submit(CommandList().fill(source, 2U));
  if (device_.has(DAVIT_CAP_PEERS)) {
    queue_.submit(CommandList().copy(source, target), {filled});
    EXPECT_EQ(Download(target), Words{2});
  } else {
    EXPECT_TRUE(Refused([&] { queue_.run(CommandList().copy(source, target)); }, {"peers"}));
    EXPECT_TRUE(Refused([&] { queue_.submit(CommandList(), {filled}); }, {"peers"}));
  }
}

TEST_F(Capabilities, PipelineCache) {
  ExpectOnlyWith(DAVIT_CAP_PIPELINE_CACHE, [&] {
    Reopen({.pipeline_cache_entries = 4});
    EXPECT_EQ(Counter("pipeline_compiles"), 0U);
  });
}

TEST_F(Capabilities, OutputCache) {
  ExpectOnlyWith(DAVIT_CAP_OUTPUT_CACHE, [&] {
    Reopen({.output_cache_bytes = 4096});
    EXPECT_EQ(Counter("output_cache_bytes"), 0U);
  });
}

TEST_F(Capabilities, OutputCacheOptions) {
  ExpectAffine({.output_cache = davit::OutputCache::kOff}, AffineLaunch(2, 2, 1));
  ExpectOnlyWith(DAVIT_CAP_OUTPUT_CACHE, [&] {
    ExpectAffine({.output_cache = davit::OutputCache::kVerify}, AffineLaunch(2, 2, 1));
  });
}

TEST_F(Limits, ABufferPastTheLargestIsRefusedAndTheDeviceGoesOn) {
  const uint64_t largest = device_.info().max_buffer_bytes;
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { device_.create_buffer(std::max(largest, largest + 1)); }));
  EXPECT_EQ(Download(Upload(Words{1})), Words{1});
}

TEST_F(Limits, TheLargestWorkgroupsRunAndLargerOnesAreRefused) {
  const DeviceInfo& info = device_.info();
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const uint32_t most =
        std::min(info.max_workgroup_size.at(axis), info.max_workgroup_invocations);
    const Words census =
        OutputOf(Build("census", {.constants = {{axis, most}}}), {.grid = {2}}, {Words(8)});
    EXPECT_EQ(census[0], 2 * most);
    EXPECT_EQ(census[7], most - 1);
    EXPECT_TRUE(Fails(Code::kResourceExhausted,
                      [&] { Build("census", {.constants = {{axis, most + 1}}}); }));
  }
  const uint32_t over_half = (info.max_workgroup_invocations / 2) + 1;
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { Build("census", {.constants = {{0, over_half}, {1, 2}}}); }));
}

TEST_F(Limits, AllOfTheSharedMemoryCanBeUsedAndNoMore) {
  Need(DAVIT_CAP_SPIRV);
  const uint64_t count = (device_.info().max_shared_bytes / 4) - 32;
  const Pipeline reverse = Build("reverse", {.constants = {{"kWords", count}}});
  EXPECT_EQ(reverse.static_shared_bytes(), device_.info().max_shared_bytes);
  const Words words = RandomWords(count);
  EXPECT_TRUE(Same(OutputOf(reverse, {.element_count = count, .grid = {1}}, {words}),
                   {words.rbegin(), words.rend()}));
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { Build("reverse", {.constants = {{"kWords", count + 1}}}); }));
}

TEST_F(Limits, AGridPastTheLargestIsRefused) {
  const Pipeline census = Build("census");
  for (size_t axis = 0; axis < 3; ++axis) {
    LaunchPlan launch{.grid = {1}};
    launch.grid.at(axis) = device_.info().max_grid.at(axis) + 1;
    EXPECT_TRUE(Fails(Code::kResourceExhausted, [&] { dispatch(census, launch, {Words(8)}); }));
  }
}

// Adds the last word of the parameters to the first word of each buffer.
Program WideKernel(uint32_t bindings, uint32_t parameter_words) {
  std::string source = "#version 450\nlayout(push_constant) uniform P { uint p[" +
                       std::to_string(parameter_words) + "]; };\n";
  std::string body;
  for (uint32_t i = 0; i < bindings; ++i) {
    const std::string n = std::to_string(i);
    source.append("layout(binding = ").append(n).append(") buffer B").append(n);
    source.append(" { uint b").append(n).append("; };\n");
    body.append("b").append(n).append(" += p[p.length() - 1];\n");
  }
  return Program::from_source(source + "void main() {\n" + body + "}\n", "wide.comp");
}

TEST_F(Limits, TheMostBindingsAndParametersWorkTogetherAndNoMore) {
  Need(DAVIT_CAP_SPIRV);
  const uint32_t bindings = device_.info().max_bindings;
  const uint32_t parameter_words = device_.info().max_parameter_bytes / 4;
  ASSERT_GE(parameter_words, 64U);
  const Words parameters = RandomWords(parameter_words);
  const Words values = RandomWords(bindings, 2);
  std::vector<Bytes> inputs;
  for (const uint32_t& value : values) inputs.push_back(Bytes::of(value));
  const Outputs outputs =
      dispatch(device_.create_pipeline(WideKernel(bindings, parameter_words)),
               {.grid = {1}, .parameters = Parameters::from_bytes(parameters)}, inputs);
  Words sums;
  for (const Output& output : outputs) sums.push_back(output.as<uint32_t>()[0]);
  EXPECT_TRUE(Same(sums, Affine(values, 1, parameters.back())));
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { device_.create_pipeline(WideKernel(bindings + 1, 1)); }));
  EXPECT_TRUE(Fails(Code::kResourceExhausted,
                    [&] { device_.create_pipeline(WideKernel(1, parameter_words + 1)); }));
}

}  // namespace
}  // namespace davit::conformance
