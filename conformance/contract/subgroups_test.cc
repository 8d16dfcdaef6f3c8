// Each subgroup operation against a model, for the device's own subgroup size and layout.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "conformance/contract/fixture.h"
#include "davit/davit.hpp"
#include "gtest/gtest.h"

namespace davit::conformance {
namespace {

constexpr uint32_t kSubgroupInvocations = 75;
using SubgroupRow = std::array<int32_t, 64>;

// The row that kernels/subgroups.comp writes for one invocation. Unset where any value will do.
class SubgroupModel {
 public:
  struct Lane {
    int32_t index;
    int32_t number;
  };
  using Lanes = std::map<int32_t, Lane>;  // The active ones.

  SubgroupModel(Lanes lanes, int32_t own, int32_t size, bool defined)
      : lanes_(std::move(lanes)), own_(own), size_(size), defined_(defined) {}

  std::vector<std::optional<int32_t>> Row(bool rotates) && {
    AddCombinations();
    AddVotes();
    for (const int32_t source :
         {lanes_.begin()->first, 1, (own_ * 3 + 1) % size_, own_ ^ 3, own_ - 2, own_ + 1,
          (own_ & ~3) + 2, own_ ^ 1, own_ ^ 2, own_ ^ 3}) {
      AddShuffle(source);
    }
    if (rotates) {
      AddShuffle((own_ + 3) % size_);
      AddShuffle((own_ & ~3) + ((own_ + 3) % 4));
    }
    return std::move(row_);
  }

 private:
  using Term = std::function<int32_t(int32_t lane, int32_t number)>;
  using Combine = std::function<int32_t(int32_t, int32_t)>;

  static int32_t IsOdd(int32_t /*lane*/, int32_t number) { return number & 1; }

  // Over the active lanes from `first` to `last`.
  int32_t Over(int32_t first, int32_t last, const Term& term, const Combine& combine = std::plus(),
               int32_t result = 0) const {
    for (const auto& [lane, each] : lanes_) {
      if (lane >= first && lane <= last) result = combine(result, term(lane, each.number));
    }
    return result;
  }

  void AddCombination(const Term& term, const Combine& combine, int32_t identity) {
    for (const auto& [first, last] : {std::pair(0, size_), std::pair(0, own_),
                                      std::pair(0, own_ - 1), std::pair(own_ & ~3, own_ | 3)}) {
      row_.emplace_back(Over(first, last, term, combine, identity));
    }
  }

  // The kernel clamps the identities of min and max to 100.
  void AddCombinations() {
    const Term number = [](int32_t, int32_t each) { return each; };
    AddCombination(number, std::plus(), 0);
    AddCombination([](int32_t lane, int32_t) { return lane % 16 == 3 ? 2 : 1; }, std::multiplies(),
                   1);
    AddCombination(number, [](int32_t a, int32_t b) { return std::min(a, b); }, 100);
    AddCombination(number, [](int32_t a, int32_t b) { return std::max(a, b); }, -100);
    AddCombination(IsOdd, std::bit_and(), 1);
    AddCombination(IsOdd, std::bit_or(), 0);
    AddCombination(IsOdd, std::bit_xor(), 0);
    AddCombination(number, std::bit_xor(), 0);
  }

  void AddVotes() {
    const int32_t mine = lanes_.at(own_).number;
    const int32_t threes = Over(0, size_, [](int32_t, int32_t each) { return each == 3; });
    const int32_t others = Over(0, size_, [&](int32_t, int32_t each) { return each != mine; });
    for (const bool vote :
         {own_ == lanes_.begin()->first, threes == 0, threes != 0, others == 0, true}) {
      row_.emplace_back(vote);
    }
    row_.insert(row_.end(), {Over(0, size_, IsOdd), Over(0, own_, IsOdd), Over(0, own_ - 1, IsOdd),
                             Over(own_ + 1, size_, IsOdd), mine & 1, Over(2, 2, IsOdd),
                             lanes_.begin()->first, lanes_.rbegin()->first});
  }

  void AddShuffle(int32_t source) {
    if (!lanes_.contains(source) && defined_) source = own_;
    row_.push_back(lanes_.contains(source) ? std::optional(lanes_.at(source).index) : std::nullopt);
  }

  Lanes lanes_;
  int32_t own_;
  int32_t size_;
  bool defined_;
  std::vector<std::optional<int32_t>> row_ = {std::nullopt, std::nullopt};
};

struct SubgroupType {
  const char* name;
  const char* capability;
  bool rotates = false;
};

class Subgroups : public Contract, public testing::WithParamInterface<SubgroupType> {
 protected:
  static Program Source() {
    ProgramOptions options = {.defines = {std::string("T=") + GetParam().name}};
    if (GetParam().rotates) options.defines.emplace_back("ROTATES");
    try {
      return Program::from_source(KernelSource("subgroups"), "subgroups.comp", options);
    } catch (const Error& error) {
      if (std::string(error.what()).find("GL_KHR_shader_subgroup_rotate") == std::string::npos)
        throw;
      Skip("this glslang lacks GL_KHR_shader_subgroup_rotate");
    }
  }

  void ExpectModel(const Pipeline& pipeline, const std::vector<int32_t>& numbers) const {
    const auto rows =
        dispatch(pipeline, {.element_count = kSubgroupInvocations, .grid = {1}}, {numbers})[0]
            .to_vector<SubgroupRow>();
    std::map<int32_t, SubgroupModel::Lanes> subgroups;
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] >= 0)
        subgroups[rows[i][0]][rows[i][1]] = {static_cast<int32_t>(i), numbers[i]};
    }
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] < 0) continue;
      const auto expected = SubgroupModel(subgroups[rows[i][0]], rows[i][1],
                                          static_cast<int32_t>(device_.info().subgroup_size),
                                          device_.has(DAVIT_CAP_DEFINED_RESULTS))
                                .Row(GetParam().rotates);
      for (size_t column = 0; column < expected.size(); ++column) {
        ASSERT_EQ(rows[i][column], expected[column].value_or(rows[i][column]))
            << "invocation " << i << ", column " << column;
      }
    }
  }
};

TEST_P(Subgroups, OnlyTheActiveLanesCount) {
  Need(DAVIT_CAP_SUBGROUPS);
  Need(GetParam().capability);
  const Pipeline pipeline = device_.create_pipeline(Source(), kUncached);
  for (const uint32_t percent_inactive : {0, 30, 85}) {
    std::vector<int32_t> numbers;
    for (const uint32_t word : RandomWords(kSubgroupInvocations, percent_inactive + 1)) {
      numbers.push_back(word % 100 < percent_inactive ? -1 : static_cast<int32_t>(word >> 30));
    }
    ExpectModel(pipeline, numbers);
  }
}

INSTANTIATE_TEST_SUITE_P(Types, Subgroups,
                         testing::Values(SubgroupType{"int", DAVIT_CAP_SPIRV},
                                         SubgroupType{"float", DAVIT_CAP_SPIRV},
                                         SubgroupType{"int", DAVIT_CAP_SPIRV, true},
                                         SubgroupType{"int8_t", DAVIT_CAP_INT8},
                                         SubgroupType{"int16_t", DAVIT_CAP_INT16},
                                         SubgroupType{"int64_t", DAVIT_CAP_INT64},
                                         SubgroupType{"float16_t", DAVIT_CAP_FLOAT16},
                                         SubgroupType{"double", DAVIT_CAP_FLOAT64}),
                         [](const testing::TestParamInfo<SubgroupType>& each) {
                           return each.param.rotates ? "rotating" : std::string(each.param.name);
                         });

}  // namespace
}  // namespace davit::conformance
