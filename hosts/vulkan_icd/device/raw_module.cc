#include "hosts/vulkan_icd/device/raw_module.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <stdexcept>

namespace davit::icd {

RawModule::RawModule(std::string_view code) {
  std::vector<uint32_t> words(code.size() / sizeof(uint32_t));
  if (words.size() < header.size() || code.size() % sizeof(uint32_t) != 0) {
    throw std::out_of_range("truncated");
  }
  std::memcpy(words.data(), code.data(), code.size());
  std::copy_n(words.begin(), header.size(), header.begin());
  for (auto rest = std::span(words).subspan(header.size()); !rest.empty();) {
    const uint32_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) throw std::out_of_range("truncated");
    instructions.push_back(
        {spv::Op{rest[0] & spv::OpCodeMask}, {rest.begin() + 1, rest.begin() + length}});
    rest = rest.subspan(length);
  }
}

std::vector<uint32_t> RawModule::Words() const {
  std::vector<uint32_t> words(header.begin(), header.end());
  for (const RawInstruction& each : instructions) {
    const auto length = static_cast<uint32_t>(each.operands.size() + 1);
    words.push_back(length << spv::WordCountShift | static_cast<uint32_t>(each.op));
    words.insert(words.end(), each.operands.begin(), each.operands.end());
  }
  return words;
}

}  // namespace davit::icd
