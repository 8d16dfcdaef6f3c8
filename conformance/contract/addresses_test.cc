// Kernels that reach buffers by device address, and arrays of buffers that a plan sizes.

#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Addresses : public Contract {
 protected:
  void SetUp() override { Need(DAVIT_CAP_DEVICE_ADDRESSES); }

  static Words NodeWords(uint64_t next, uint32_t value) {
    return {static_cast<uint32_t>(next), static_cast<uint32_t>(next >> 32), value, 0};
  }

  static LaunchPlan From(uint64_t head) {
    return {.element_count = 40, .grid = {1}, .parameters = Parameters::of(head)};
  }

  // A GPU checks no address, so only a processor may be given a bad one.
  void NeedChecks() const {
    Need(DAVIT_CAP_DEFINED_RESULTS);
    if (device_.info().kind != DeviceKind::kCpu) Skip("the device does not check addresses");
  }
};

TEST_F(Addresses, AListIsFollowedAcrossBuffers) {
  std::vector<Buffer> nodes;
  uint64_t head = 0;
  for (const uint32_t value : {1000, 200, 30, 4}) {
    nodes.push_back(Upload(NodeWords(head, value)));
    head = nodes.back().address();
  }
  Words expected(40, 1234);
  expected[0] = 4;
  expected[1] = 34;
  expected[2] = 234;
  EXPECT_EQ(OutputOf(Build("linked_list"), From(head)), expected);
  for (uint32_t i = 0; i < 4; ++i) EXPECT_EQ(Download(nodes[i])[3], 37 + i);
}

TEST_F(Addresses, OneIsAParameterOf64Bits) {
  const BindingPlan plan = Build("linked_list").plan();
  ASSERT_EQ(plan.parameters.size(), 1U);
  EXPECT_EQ(plan.parameters[0].name, "head");
  EXPECT_EQ(plan.parameters[0].scalar_type, ScalarType::kUint64);
  EXPECT_EQ(plan.parameter_bytes, 8U);
}

TEST_F(Addresses, TheOutputCacheNeverStandsInForThem) {
  const Pipeline list = Build("linked_list");
  const Buffer node = device_.create_buffer(16);
  for (uint32_t value = 1; value <= 4; ++value) {
    queue_.write(node, NodeWords(0, value));
    EXPECT_EQ(OutputOf(list, From(node.address())), Words(40, value));
  }
}

TEST_F(Addresses, ATableOfThemLeadsToEveryKindOfMemory) {
  Need(DAVIT_CAP_INT64);
  Words row(16);
  std::iota(row.begin(), row.end(), 0U);
  std::vector<Buffer> buffers;
  std::vector<uint64_t> jobs;
  for (const Memory memory : MemoryKinds()) {
    jobs.push_back(buffers.emplace_back(Upload(row, memory)).address() + 48);
    jobs.push_back(buffers.emplace_back(Upload(Words(16), memory)).address());
  }
  const Pipeline copy = Build("row_table");
  const Buffer table = Upload(jobs);
  queue_.run(CommandList().dispatch(copy, {.grid = {jobs.size() / 2}}, {table}));
  for (size_t target = 1; target < buffers.size(); target += 2) {
    EXPECT_EQ(Download(buffers[target]), (Words{112, 113, 114, 115, 108, 109, 110, 111, 104, 105,
                                                106, 107, 100, 101, 102, 103}));
  }
}

TEST_F(Addresses, AColumnOfARowMajorMatrixIsAlignedOnlyToItsScalars) {
  const Pipeline column = device_.create_pipeline(Program::from_source(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference, row_major) buffer Matrix { mat4 value; };
    layout(push_constant) uniform Parameters { Matrix matrix; };
    layout(binding = 0) buffer Columns { vec4 columns[]; };
    void main() { columns[0] = matrix.value[1]; })"));
  Words rows(16);
  std::iota(rows.begin(), rows.end(), 0x40000000U);
  const Buffer matrix = Upload(rows);
  const Buffer seen = Upload(Words(4));
  const Parameters words = Parameters::of(matrix.address());
  queue_.run(CommandList().dispatch(column, {.grid = {1}, .parameters = words}, {seen}));
  EXPECT_EQ(Download(seen), (Words{rows[1], rows[5], rows[9], rows[13]}));
}

TEST_F(Addresses, CommandsThatShareMemoryOnlyByThemKeepTheirOrder) {
  const Pipeline list = Build("linked_list");
  const Buffer node = Upload(NodeWords(0, 1));
  const Buffer before = device_.create_buffer(160);
  const Buffer after = device_.create_buffer(160);
  queue_.run(CommandList()
                 .dispatch(list, From(node.address()), {before})
                 .fill(node.range(8, 4), 2U)
                 .dispatch(list, From(node.address()), {after}));
  EXPECT_EQ(Download(before), Words(40, 1));
  EXPECT_EQ(Download(after), Words(40, 2));
  EXPECT_EQ(Download(node)[3], 80U);
}

TEST_F(Addresses, MayAliasAnyBinding) {
  Need(DAVIT_CAP_DEFINED_RESULTS);  // Vulkan would ask for decorations.
  const Pipeline alias = Build("address_alias");
  const Buffer watched = Upload(Words{10});
  const Buffer seen = Upload(Words(5, 30));
  const Parameters words = Parameters::of(watched.address(), seen.address() + 16);
  queue_.run(CommandList().dispatch(alias, {.grid = {1}, .parameters = words}, {watched, seen}));
  EXPECT_EQ(Download(seen), (Words{10, 20, 30, 40, 40}));
}

TEST_F(Addresses, OneOutsideEveryBufferIsAnErrorWithItsLine) {
  NeedChecks();
  const Pipeline list = Build("linked_list");
  const auto fails_from = [&](uint64_t head, Mentions words) {
    return Fails(Code::kOutOfRange, [&] { OutputOf(list, From(head)); }, words);
  };
  const Words unlisted = NodeWords(0, 5);
  EXPECT_TRUE(fails_from(reinterpret_cast<uint64_t>(unlisted.data()),
                         {"linked_list.comp:19", "a load", "live buffer"}));
  EXPECT_TRUE(fails_from(UINT64_MAX - 7, {"linked_list.comp:19"}));

  std::optional<Buffer> node = Upload(Words{0, 0, 5});
  const uint64_t address = node->address();
  EXPECT_TRUE(fails_from(address, {"linked_list.comp:20", "an atomic"}));
  EXPECT_TRUE(fails_from(address - 2, {"linked_list.comp:19", "not aligned to 4"}));
  node.reset();
  EXPECT_TRUE(fails_from(address, {"linked_list.comp:19"}));
}

TEST_F(Addresses, AWorkgroupDoesNotWaitForOneThatABadAddressEnded) {
  NeedChecks();
  Need(DAVIT_CAP_COOPERATIVE);
  const Pipeline waiter = device_.create_pipeline(Program::from_source(R"(#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Word { uint value; };
    layout(push_constant) uniform Parameters { Word word; };
    layout(binding = 0) buffer Flag { uint flag; };
    void main() {
      if (gl_WorkGroupID.x == 1u) atomicExchange(flag, word.value + 1u);
      while (atomicOr(flag, 0u) == 0u) {}
    })"));
  LaunchPlan launch = {.grid = {2}, .parameters = Parameters::of(uint64_t{0})};
  launch.cooperative = true;
  EXPECT_TRUE(Fails(Code::kOutOfRange, [&] { OutputOf(waiter, launch, {Words{0}}); }));
}

class UnsizedArrays : public Contract {
 protected:
  void SetUp() override { Need(DAVIT_CAP_DESCRIPTOR_INDEXING); }

  Pipeline BuildGather(const PipelineOptions& options) const {
    return device_.create_pipeline(Program::from_source(R"(#version 450
      #extension GL_EXT_nonuniform_qualifier : require
      layout(local_size_x = 6) in;
      layout(binding = 0) readonly buffer Part { uint words[]; } parts[];
      layout(binding = 1) writeonly buffer Result { uint result[]; };
      void main() {
        uint i = gl_LocalInvocationIndex;
        result[i] = parts[nonuniformEXT(i % 3u)].words[i / 3u];
      })"),
                                   options);
  }
};

TEST_F(UnsizedArrays, TakeTheirLengthFromThePlan) {
  BindingPlan plan = {.bindings = {{.role = Role::kOutput, .binding = 1, .output_index = 0}}};
  for (uint32_t i = 0; i < 3; ++i) {
    plan.bindings.push_back({.role = Role::kInput, .array_index = i, .input_index = i});
  }
  const Pipeline gather = BuildGather({.plan = plan});
  EXPECT_EQ(gather.plan().at("parts[2]").element_size, 4U);
  EXPECT_EQ(OutputOf(gather, {.element_count = 6}, {Words{1, 4}, Words{2, 5}, Words{3, 6}}),
            (Words{1, 2, 3, 4, 5, 6}));
}

TEST_F(UnsizedArrays, WithoutALengthTheErrorSaysHowToGiveOne) {
  EXPECT_TRUE(Refused([&] { BuildGather({}); }, {"parts", "no length", "array_index"}));
  const BindingPlan plan = {.bindings = {{.role = Role::kOutput, .binding = 1, .output_index = 0}}};
  EXPECT_TRUE(Refused([&] { BuildGather({.plan = plan}); }, {"parts", "no length"}));
}

}  // namespace
}  // namespace davit::conformance
