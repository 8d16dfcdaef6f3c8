// RUN, COPY, EXPECT and REPEAT.

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "conformance/amber/layout.h"
#include "conformance/amber/parser.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {

void Parser::Repeat() {
  const size_t line = tokens_.line();
  Block block;
  block.repeats = tokens_.Unsigned("a count");
  if (block.repeats == 0) tokens_.Fail("REPEAT needs a count of 1 or more");
  for (tokens_.EndStatement(); tokens_.NextInBlock("REPEAT", line); tokens_.EndStatement()) {
    block.commands.push_back(AnyCommand());
  }
  script_.blocks.push_back(std::move(block));
}

Command Parser::AnyCommand() {
  RefuseGraphics();
  const size_t line = tokens_.line();
  const size_t keyword = tokens_.Choice({"RUN", "COPY", "EXPECT"});
  if (keyword == 0) {
    tokens_.Accept("TIMED_EXECUTION");  // Asks Amber to print a time, and changes no result.
    Run run{KnownName(script_.pipelines, "pipeline")};
    for (uint32_t& extent : run.grid) extent = tokens_.Unsigned("a number of workgroups");
    return {line, std::move(run)};
  }
  if (keyword == 1) {
    Copy copy{BufferName()};
    tokens_.Require("TO");
    copy.target = BufferName();
    return {line, std::move(copy)};
  }
  return Expect();
}

Command Parser::Expect() {
  const size_t line = tokens_.line();
  const std::string buffer = BufferName();
  const size_t form =
      tokens_.Choice({"EQ_BUFFER", "RMSE_BUFFER", "EQ_HISTOGRAM_EMD_BUFFER", "IDX"});
  if (form == 3) {
    const uint32_t index = tokens_.Unsigned("an offset");
    if (tokens_.AtNumber()) return {line, Colour(buffer, index)};
    return {line, Values(buffer, index)};
  }
  ExpectBuffer expect{buffer, BufferName(), static_cast<Distance>(form)};
  if (expect.distance != Distance::kExact) {
    tokens_.Require("TOLERANCE");
    expect.tolerance = tokens_.AnyNumber("a tolerance").real;
  }
  return {line, std::move(expect)};
}

std::vector<Tolerance> Parser::Tolerances() {
  std::vector<Tolerance> tolerances;
  if (!tokens_.Accept("TOLERANCE")) return tolerances;
  while (tolerances.empty() || (tolerances.size() < 4 && tokens_.AtNumber())) {
    const double amount = tokens_.AnyNumber("a tolerance").real;
    tolerances.push_back({amount, tokens_.Accept("%")});
  }
  return tolerances;
}

ExpectValues Parser::Values(const std::string& buffer, uint32_t offset) {
  ExpectValues expect{buffer, offset};
  const std::vector<Tolerance> tolerances = Tolerances();
  expect.comparator = static_cast<Comparator>(tokens_.Choice({"EQ", "NE", "LT", "LE", "GT", "GE"}));
  if (!tolerances.empty()) {
    if (expect.comparator != Comparator::kEq) tokens_.Fail("TOLERANCE goes with EQ only");
    // Amber applies the first to every value, and tells channels apart only in colours.
    expect.tolerance = tolerances[0];
  }
  const Layout& layout = script_.buffers.at(buffer).layout;
  while (expect.values.empty() || !tokens_.Peek().empty()) {
    expect.values.push_back(tokens_.NumberFor(layout[expect.values.size()].type));
  }
  return expect;
}

ExpectColour Parser::Colour(const std::string& buffer, uint32_t x) {
  ExpectColour expect{buffer, {x, tokens_.Unsigned("a row")}};
  tokens_.Require("SIZE");
  for (uint32_t& extent : expect.extent) {
    extent = tokens_.Unsigned("a size");
    if (extent == 0) tokens_.Fail("SIZE must be 1 or more each way");
  }
  expect.colour.resize(3 + tokens_.Choice({"EQ_RGB", "EQ_RGBA"}));
  for (double& channel : expect.colour) channel = tokens_.Unsigned("a colour") / 255.0;
  expect.tolerances = Tolerances();
  if (expect.tolerances.empty()) expect.tolerances = {{0.002, false}};  // Amber's default.
  return expect;
}

}  // namespace davit::amber
