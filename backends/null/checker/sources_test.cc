#include "backends/null/checker/sources.h"

#include <gtest/gtest.h>

#include "davit/abi_check.h"
#include "davit/abi_pipeline.h"

namespace davit::null::check {
namespace {

TEST(Sources, GivesALineWithoutItsEnding) {
  const DavitSourceFile file = {.path = "a.comp", .text = {"one\r\n\n  three", 13}};
  const Sources sources(DavitKernel{.sources = &file, .source_count = 1});
  EXPECT_EQ(sources.Line("a.comp", 1), "one");
  EXPECT_EQ(sources.Line("a.comp", 2), "");
  EXPECT_EQ(sources.Line("a.comp", 3), "  three");
}

TEST(Sources, WhatIsNotKnownIsEmpty) {
  Sources sources;
  sources.Add("a.comp", "one\n");
  EXPECT_EQ(sources.Line("a.comp", 0), "");
  EXPECT_EQ(sources.Line("a.comp", 3), "");
  EXPECT_EQ(sources.Line("b.comp", 1), "");
}

}  // namespace
}  // namespace davit::null::check
