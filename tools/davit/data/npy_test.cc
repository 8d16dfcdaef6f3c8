#include "tools/davit/data/npy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "davit/plan.hpp"
#include "davit/scalar.hpp"
#include "tools/davit/data/binding_data.h"
#include "tools/davit/data/host_memory.h"
#include "tools/davit/errors.h"

namespace davit::cli {
namespace {

using ::testing::ElementsAre;

NpyArray DecodeText(const std::string& text) {
  HostMemory file = HostMemory::Zeros(text.size());
  std::ranges::copy(std::as_bytes(std::span(text)), file.bytes().begin());
  return DecodeNpy(std::move(file), "t.npy");
}

std::string NpyFile(const std::string& header, const std::string& data, char version = 1) {
  std::string file = std::string("\x93NUMPY") + version + '\0';
  file += static_cast<char>(header.size());
  return file + std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string NpyHeader(const std::string& descr, const std::string& shape,
                      const char* fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }\n";
}

std::string DataOf(const NpyArray& array) {
  return {reinterpret_cast<const char*>(array.data.bytes().data()), array.data.bytes().size()};
}

template <typename T>
NpyArray ArrayOf(ScalarType type, const std::vector<T>& values) {
  return DecodeText(
      EncodeNpyHeader({Dtype::Of(type), {values.size()}}) +
      std::string(reinterpret_cast<const char*>(values.data()), sizeof(T) * values.size()));
}

template <typename T>
std::vector<T> FittedTo(ScalarType type, NpyArray array, uint64_t element_size = sizeof(T)) {
  const NpyArray fitted =
      FitToBinding(std::move(array), {.scalar_type = type, .element_size = element_size}, "t.npy");
  std::vector<T> values(fitted.data.bytes().size() / sizeof(T));
  std::memcpy(values.data(), fitted.data.bytes().data(), fitted.data.bytes().size());
  return values;
}

auto IsRefusal(const std::string& part) {
  return testing::ThrowsMessage<Failure>(
      AllOf(testing::StartsWith("t.npy: "), testing::HasSubstr(part)));
}

TEST(Npy, ReadsVersionsOneToThree) {
  for (const char version : {'\1', '\2', '\3'}) {
    const NpyArray array = DecodeText(NpyFile(NpyHeader("'<u2'", "(1, 2)"), "abcd", version));
    EXPECT_THAT(array.layout.shape, ElementsAre(1, 2));
    EXPECT_EQ(DataOf(array), "abcd");
  }
  EXPECT_THAT([] { DecodeText(NpyFile("", "", 4)); }, IsRefusal("version 4.0"));
}

TEST(Npy, ReadsHeadersAsOtherWritersSpellThem) {
  const char* header = R"({"shape":(2L,),u'fortran_order':False,"descr":"u1"})";
  EXPECT_EQ(DataOf(DecodeText(NpyFile(header, "ab"))), "ab");
}

TEST(Npy, SwapsEachBigEndianScalar) {
  EXPECT_EQ(DataOf(DecodeText(NpyFile(NpyHeader("'>c8'", "()"), "abcdefgh"))), "dcbahgfe");
  const std::string record =
      "[('a', '>u2', (2,)), ('', '|V1'), ('b', [('c', '<u2'), ('d', '>u2')])]";
  EXPECT_EQ(DataOf(DecodeText(NpyFile(NpyHeader(record, "(1,)"), "abcd-efgh"))), "badc-efhg");
}

TEST(Npy, TurnsFortranOrderIntoCOrder) {
  const std::string file = NpyFile(NpyHeader("'|u1'", "(2, 1, 3, 2)", "True"), "agciekbhdjfl");
  EXPECT_EQ(DataOf(DecodeText(file)), "abcdefghijkl");
}

TEST(Npy, EveryTruncationIsRefused) {
  const std::string file = NpyFile(NpyHeader("'<u2'", "(2,)"), "abcd", 2);
  for (size_t size = 0; size < file.size(); ++size) {
    EXPECT_THAT([&] { DecodeText(file.substr(0, size)); }, IsRefusal("")) << size;
  }
}

TEST(Npy, AShapeThatOverflowsIsNotTakenForASmallOne) {
  const std::string file = NpyFile(NpyHeader("'|u1'", "(4294967296, 4294967296)"), "");
  EXPECT_THAT([&] { DecodeText(file); }, IsRefusal("over 2^64"));
}

TEST(Npy, NestingIsLimited) {
  EXPECT_THAT([] { DecodeText(NpyFile(std::string(60, '[') + std::string(60, ']'), "")); },
              IsRefusal("dictionary"));
}

TEST(Npy, AFieldNameWithBothKindsOfQuoteIsWrittenSoThatItReads) {
  for (const std::string name : {R"("a'\"")", R"('a\'"')"}) {
    const NpyArray array = DecodeText(NpyFile(NpyHeader("[(" + name + ", 'u1')]", "()"), "x"));
    EXPECT_THAT(EncodeNpyHeader(array.layout), testing::HasSubstr(name));
  }
}

TEST(Npy, WrittenDataStartsOnA64ByteBoundary) {
  const std::string header = EncodeNpyHeader({Dtype::Of(ScalarType::kFloat32), {3}});
  EXPECT_EQ(header.size(), 128);
  EXPECT_THAT(header,
              testing::HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }"));
}

TEST(BindingData, ConvertsWhenNoValueChanges) {
  EXPECT_THAT(FittedTo<uint32_t>(ScalarType::kUint32,
                                 ArrayOf<double>(ScalarType::kFloat64, {-0.0, 4294967295})),
              ElementsAre(0, UINT32_MAX));
  EXPECT_THAT(
      FittedTo<float>(ScalarType::kFloat32,
                      ArrayOf<double>(ScalarType::kFloat64, {0.5, INFINITY, std::nan("1")})),
      ElementsAre(0.5, INFINITY, testing::IsNan()));
}

TEST(BindingData, RefusesTheFirstValueThatWouldChange) {
  EXPECT_THAT(
      [] {
        FittedTo<uint32_t>(ScalarType::kUint32, ArrayOf<int32_t>(ScalarType::kInt32, {1, -1}));
      },
      IsRefusal("value 1, -1,"));
  EXPECT_THAT(
      [] { FittedTo<float>(ScalarType::kFloat32, ArrayOf<double>(ScalarType::kFloat64, {1e-60})); },
      IsRefusal("float64"));
  EXPECT_THAT(
      [] {
        FittedTo<double>(ScalarType::kFloat64,
                         ArrayOf<int64_t>(ScalarType::kInt64, {(int64_t{1} << 53) + 1}));
      },
      IsRefusal("9007199254740993"));
}

TEST(BindingData, RowsOfThreeAreNotPouredIntoPaddedVectors) {
  const std::string file = NpyFile(NpyHeader("'<f4'", "(4, 3)"), std::string(48, '\0'));
  EXPECT_THAT([&] { FittedTo<float>(ScalarType::kFloat32, DecodeText(file), 16); },
              IsRefusal("rows of 3"));
}

}  // namespace
}  // namespace davit::cli
