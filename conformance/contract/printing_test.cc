#include <cstdio>
#include <string>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

class Printing : public Contract {
 protected:
  Pipeline WithBody(const std::string& body) const {
    return device_.create_pipeline(Program::from_source(R"(#version 450
      #extension GL_EXT_debug_printf : require
      #extension GL_EXT_shader_explicit_arithmetic_types : require
      layout(local_size_x = 4) in;
      layout(binding = 0) buffer Words { uint words[]; };
      void main() {
        uint word = words[gl_LocalInvocationID.x]++;
      )" + body + "}\n",
                                                        "print.comp"));
  }

  static std::string PrintedBy(const Pipeline& pipeline) {
    testing::internal::CaptureStdout();
    try {
      dispatch(pipeline, {.grid = {1}}, {Words{5, 6, 7, 8}});
    } catch (const Error& error) {
      return testing::internal::GetCapturedStdout() + error.what();
    }
    std::fflush(stdout);
    return testing::internal::GetCapturedStdout();
  }
};

TEST_F(Printing, WritesALineWithEachKindOfValue) {
  Need(DAVIT_CAP_DEBUG_PRINTF);
  EXPECT_EQ(PrintedBy(WithBody(R"(
      if (word != 7) return;
      debugPrintfEXT("%d %u %04x 100%%", -int(word), -word, word + 3);
      debugPrintfEXT("%d %.2v2f %e\n", word == 7, vec2(word, 0.5), double(word) / 4);
      debugPrintfEXT("%u %lu %lx %i %g", word, uint64_t(word) << 40, uint64_t(word) << 32,
                     int8_t(-word), float16_t(word));
      debugPrintfEXT("%.1F %u", float(word), word);
      debugPrintfEXT("done");)")),
            "-7 4294967289 000a 100%\n"
            "1 7.00, 0.50 1.750000e+00\n"
            "7 7696581394432 700000000 -7 7\n"
            "7.0 7\n"
            "done\n");
}

TEST_F(Printing, HappensInEachActiveInvocationAndIsNeverCached) {
  Need(DAVIT_CAP_DEBUG_PRINTF);
  const Pipeline pipeline = WithBody(R"(if (word > 5) debugPrintfEXT("here");)");
  EXPECT_EQ(PrintedBy(pipeline), "here\nhere\nhere\n");
  EXPECT_EQ(PrintedBy(pipeline), "here\nhere\nhere\n");
}

TEST_F(Printing, AFormatThatDoesNotFitItsValuesIsRefused) {
  Need(DAVIT_CAP_DEBUG_PRINTF);
  for (const std::string arguments : {R"("%u %u", word)", R"("", word)", R"("%s", word)",
                                      R"("%f", word)", R"("%u", uvec2(word))", R"("5%")"}) {
    EXPECT_TRUE(Refused([&] { WithBody("debugPrintfEXT(" + arguments + ");"); },
                        {"print.comp:8", "format"}))
        << arguments;
  }
}

TEST_F(Printing, IsRefusedWithoutTheCapability) {
  Need(DAVIT_CAP_SPIRV);
  if (device_.has(DAVIT_CAP_DEBUG_PRINTF)) Skip("the device prints");
  EXPECT_TRUE(Lacks(DAVIT_CAP_DEBUG_PRINTF, [&] { WithBody(R"(debugPrintfEXT("here");)"); }));
}

}  // namespace
}  // namespace davit::conformance
