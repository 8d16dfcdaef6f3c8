// STRUCT and BUFFER.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "conformance/amber/layout.h"
#include "conformance/amber/parser.h"
#include "conformance/amber/scalar.h"
#include "conformance/amber/script.h"
#include "conformance/amber/tokens.h"

namespace davit::amber {
namespace {

constexpr size_t kMaxStructScalars = 65'536;

void Resize(Buffer& buffer, uint64_t elements, const Tokens& tokens) {
  if (elements > kMaxBytes / buffer.layout.stride) {
    tokens.Fail("the buffer is past the limit of 1 GiB");
  }
  buffer.bytes.resize(elements * buffer.layout.stride);
}

void StoreScalar(Buffer& buffer, uint64_t index, const Number& number) {
  const Field field = buffer.layout[index];
  field.type.Store(field.type.Encode(number), buffer.bytes.data() + field.offset);
}

// Reads numbers for as long as `more` says, and gives how many elements they made.
template <typename More>
uint64_t ReadScalars(Tokens& tokens, Buffer& buffer, const More& more) {
  const uint64_t per_element = buffer.layout.fields.size();
  uint64_t count = 0;
  for (; more(); ++count) {
    if (count % per_element == 0) Resize(buffer, (count / per_element) + 1, tokens);
    StoreScalar(buffer, count, tokens.NumberFor(buffer.layout[count].type));
  }
  if (count % per_element != 0) {
    tokens.Fail("the data has " + std::to_string(count) + " numbers, but each element takes " +
                std::to_string(per_element));
  }
  return count / per_element;
}

void Fill(Tokens& tokens, Buffer& buffer) {
  const Number value = tokens.NumberFor(buffer.layout[0].type);
  const uint64_t count = buffer.layout.ScalarsIn(buffer.bytes.size());
  for (uint64_t i = 0; i < count; ++i) StoreScalar(buffer, i, value);
}

void Series(Tokens& tokens, Buffer& buffer) {
  if (buffer.layout.fields.size() != 1) tokens.Fail("SERIES_FROM needs a scalar type");
  Number value = tokens.NumberFor(buffer.layout[0].type);
  tokens.Require("INC_BY");
  const Number step = tokens.NumberFor(buffer.layout[0].type);
  const uint64_t count = buffer.layout.ScalarsIn(buffer.bytes.size());
  for (uint64_t i = 0; i < count; ++i) {
    StoreScalar(buffer, i, value);
    value = {value.integer.value_or(0) + step.integer.value_or(0), value.real + step.real};
  }
}

}  // namespace

Layout Parser::TypeLayout(const std::string& name, Rules rules, uint64_t matrix_stride) {
  if (const auto found = structs_.find(name); found != structs_.end() && matrix_stride == 0) {
    return found->second.at(static_cast<size_t>(rules));
  }
  std::optional<Layout> layout = LayoutNamed(name, rules, matrix_stride);
  if (!layout) {
    tokens_.Fail(Quote(name) + (matrix_stride == 0
                                    ? " is no type, format or struct; try uint32 or vec4<float>"
                                    : " is no matrix whose columns fit this MATRIX_STRIDE"));
  }
  return *std::move(layout);
}

void Parser::StructDeclaration() {
  const size_t line = tokens_.line();
  const std::string name = NewName(structs_, "struct");
  std::optional<uint64_t> stride;
  if (tokens_.Accept("STRIDE")) stride = tokens_.Unsigned("a stride");
  std::array<Layout, 2> layouts;
  for (tokens_.EndStatement(); tokens_.NextInBlock("STRUCT", line); tokens_.EndStatement()) {
    StructMember(layouts);
  }
  if (layouts[0].fields.empty()) tokens_.Fail("the struct has no members");
  if (!FinishStruct(layouts[0], Rules::kStd430, stride)) {
    tokens_.Fail("the struct's members do not fit its STRIDE");
  }
  // Explicit places may suit std430 alone. Only a use under std140 is then wrong.
  if (layouts[1].fields.size() != layouts[0].fields.size() ||
      !FinishStruct(layouts[1], Rules::kStd140, stride)) {
    layouts[1] = {};
  }
  structs_[name] = std::move(layouts);
}

void Parser::StructMember(std::array<Layout, 2>& layouts) {
  const std::string type = tokens_.Word("a type");
  tokens_.Word("a member's name");
  std::array<std::optional<uint64_t>, 3> options;
  while (!tokens_.Peek().empty()) {
    const size_t option = tokens_.Choice({"OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE"});
    options.at(option) = tokens_.Unsigned("a number of bytes");
  }
  const auto& [offset, array_stride, matrix_stride] = options;
  if (array_stride && !type.ends_with("[]")) tokens_.Fail("ARRAY_STRIDE needs an array");
  for (const Rules rules : {Rules::kStd430, Rules::kStd140}) {
    Layout& whole = layouts.at(static_cast<size_t>(rules));
    Layout member = TypeLayout(type, rules, matrix_stride.value_or(0));
    member.size = std::max(member.size, array_stride.value_or(0));
    if (!AddMember(whole, member, offset) && rules == Rules::kStd430) {
      tokens_.Fail("this OFFSET overlaps the member before it");
    }
    if (whole.fields.size() > kMaxStructScalars || whole.size > kMaxBytes) {
      tokens_.Fail("the struct is past the limit of 65,536 scalars or 1 GiB");
    }
  }
}

void Parser::BufferDeclaration() {
  const std::string name = NewName(script_.buffers, "buffer");
  const bool typed = tokens_.Choice({"DATA_TYPE", "FORMAT"}) == 0;
  const std::string type = tokens_.Word("a type");
  const bool std140 = !tokens_.Accept("STD430") && tokens_.Accept("STD140");
  Buffer buffer;
  buffer.layout = TypeLayout(type, std140 ? Rules::kStd140 : Rules::kStd430);
  if (buffer.layout.fields.empty()) {
    tokens_.Fail("the offsets or the stride of " + Quote(type) + " leave no room for STD140");
  }
  // A FORMAT buffer may be left empty, for a COPY to fill.
  if (typed || !tokens_.Peek().empty()) BufferContents(buffer);
  script_.buffers[name] = std::move(buffer);
}

void Parser::BufferContents(Buffer& buffer) {
  enum Form : uint8_t { kData, kFile, kSize, kWidth };
  const size_t line = tokens_.line();
  const size_t form = tokens_.Choice({"DATA", "FILE", "SIZE", "WIDTH"});
  if (form == kData) {
    ReadScalars(tokens_, buffer, [&] { return tokens_.NextInBlock("BUFFER", line); });
    return;
  }
  if (form == kFile) {
    BufferFromFile(buffer, std::nullopt);
    return;
  }
  uint64_t elements = tokens_.Unsigned("a number of elements");
  if (form == kWidth) {
    buffer.width = elements;
    tokens_.Require("HEIGHT");
    elements *= tokens_.Unsigned("a height");
  }
  Resize(buffer, elements, tokens_);
  if (form == kWidth && tokens_.Peek().empty()) return;
  switch (tokens_.Choice({"FILL", "SERIES_FROM", "FILE"})) {
    case 0:
      Fill(tokens_, buffer);
      break;
    case 1:
      Series(tokens_, buffer);
      break;
    default:
      BufferFromFile(buffer, elements);
  }
}

// As in Amber, the file decides the size. A shorter one than SIZE is padded with zeros.
void Parser::BufferFromFile(Buffer& buffer, std::optional<uint64_t> elements) {
  RefuseGraphics();
  const bool text = tokens_.Choice({"TEXT", "BINARY"}) == 0;
  const std::string path = PathBesideScript();
  const std::string contents = FileContents(path);
  uint64_t found = (contents.size() + buffer.layout.stride - 1) / buffer.layout.stride;
  if (text) {
    Tokens numbers(path, contents);
    found = ReadScalars(numbers, buffer,
                        [&] { return numbers.NextStatement() && !numbers.Accept("END"); });
  }
  Resize(buffer, std::max(found, elements.value_or(0)), tokens_);
  if (!text && !contents.empty())
    std::memcpy(buffer.bytes.data(), contents.data(), contents.size());
}

}  // namespace davit::amber
