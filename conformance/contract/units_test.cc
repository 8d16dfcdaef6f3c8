#include <cstdint>
#include <set>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

using Units = Contract;

TEST_F(Units, EachSubgroupHasAPlaceOfItsOwnOnOneOfThem) {
  Need(DAVIT_CAP_SM_BUILTINS);
  constexpr uint32_t kGroups = 300;
  constexpr size_t kSize = 96;
  const Pipeline pipeline = device_.create_pipeline(Program::from_source(R"(#version 450
      #extension GL_NV_shader_sm_builtins : require
      layout(local_size_x = 96) in;
      layout(binding = 0) buffer Places { uvec4 places[]; };
      void main() {
        places[gl_GlobalInvocationID.x] =
            uvec4(gl_SMIDNV, gl_SMCountNV, gl_WarpIDNV, gl_WarpsPerSMNV);
        barrier();
      })",
                                                                         "units.comp"));
  const Buffer buffer = Upload(Words(kGroups * kSize * 4));
  queue_.run(CommandList().dispatch(pipeline, {.grid = {kGroups}}, {buffer}));
  const Words words = Download(buffer);
  for (size_t group = 0; group < kGroups; ++group) {
    std::set<uint32_t> seats;
    for (size_t invocation = 0; invocation < kSize; ++invocation) {
      const uint32_t* place = &words[(group * kSize + invocation) * 4];
      ASSERT_LT(place[0], place[1]);
      ASSERT_LE(place[1], device_.info().compute_units);
      if (IsRealGpu() || device_.info().kind == DeviceKind::kCpu) {
        ASSERT_EQ(place[1], device_.info().compute_units);
      }
      ASSERT_LT(place[2], place[3]);
      ASSERT_EQ(place[3], 64U);
      seats.insert(place[2]);
    }
    ASSERT_EQ(seats.size(), kSize / 32);
  }
}

}  // namespace
}  // namespace davit::conformance
