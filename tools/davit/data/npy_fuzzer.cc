// Reads any bytes as a .npy file, writes the array out again, and fits it to bindings.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "davit/plan.hpp"
#include "davit/scalar.hpp"
#include "tools/davit/data/binding_data.h"
#include "tools/davit/data/host_memory.h"
#include "tools/davit/data/npy.h"
#include "tools/davit/errors.h"
#include "tools/fuzzing/target.h"

namespace davit::fuzz {
namespace {

// AddressSanitizer does not watch mapped pages, so the file ends where its last page does.
std::optional<cli::NpyArray> TryNpy(std::string_view input) {
  constexpr size_t kPageBytes = 4096;
  const size_t slack = kPageBytes - (input.size() % kPageBytes);
  cli::HostMemory file = cli::HostMemory::Zeros(slack + input.size());
  file.Skip(slack);
  std::ranges::copy(std::as_bytes(std::span(input)), file.bytes().begin());
  try {
    return cli::DecodeNpy(std::move(file), "fuzz.npy");
  } catch (const cli::Failure&) {
    return std::nullopt;
  }
}

std::string NpyFileOf(const cli::NpyArray& array) {
  const std::span<const std::byte> data = array.data.bytes();
  return cli::EncodeNpyHeader(array.layout) +
         std::string(reinterpret_cast<const char*>(data.data()), data.size());
}

void FitToSomeBinding(cli::NpyArray array, size_t choice) {
  constexpr size_t kTypes = static_cast<size_t>(ScalarType::kFloat64) + 1;
  const auto type = static_cast<ScalarType>(choice % kTypes);
  const Binding binding = {.scalar_type = type, .element_size = choice / kTypes % 3 * 8};
  try {
    array = cli::FitToBinding(std::move(array), binding, "fuzz.npy");
  } catch (const cli::Failure&) {
    return;
  }
  Require(TryNpy(NpyFileOf(array)).has_value(), "a fitted array has the size of its shape");
}

bool RunNpy(std::string_view input) {
  std::optional<cli::NpyArray> array = TryNpy(input);
  if (!array) return false;
  const std::string written = NpyFileOf(*array);
  const std::optional<cli::NpyArray> again = TryNpy(written);
  Require(again && NpyFileOf(*again) == written, "an array that is written reads back the same");
  FitToSomeBinding(*std::move(array), static_cast<uint8_t>(input.back()));
  return true;
}

Inputs NpySeeds(const Folders& /*folders*/) {
  Inputs seeds;
  for (const std::string type :
       {"'<f4', 'shape': (2, 3, 2)", "'>c8', 'shape': (6L,)", "'>i8', 'shape': (3, 1, 2)",
        "'|b1', 'shape': (48,)", "'<f2', 'shape': (6, 4)", "'|V48', 'shape': ()",
        "[(('t', 'a'), '>u2', (2,)), ('', '|V4'), (\"b\", [('c', '<f8')], (2,))], 'shape': (2,)"}) {
    for (const char version : {'\1', '\2', '\3'}) {
      const std::string header =
          "{'descr': " + type + ", 'fortran_order': " + (version == 2 ? "True}\n" : "False}\n");
      std::string& seed = seeds.emplace_back("\x93NUMPY");
      seed += {version, '\0', static_cast<char>(header.size())};
      seed += std::string(version == 1 ? 1 : 3, '\0') + header + std::string(48, version);
    }
  }
  return seeds;
}

// Edits the dictionary and keeps its length right, which byte mutations almost never do.
bool MutateNpy(std::string& input, uint32_t seed) {
  constexpr size_t kLengthAt = 8;
  constexpr size_t kTextAt = 12;
  constexpr std::string_view kLetters = "0123456789()[]{},:'\"\\<>|Vbiufc \xe9";
  std::minstd_rand random(seed);
  if (input.size() <= kTextAt || random() % 2 == 0) return false;
  const size_t length = static_cast<uint8_t>(input[kLengthAt]);
  if (length < 4 || kTextAt + length > input.size()) return false;
  const size_t before = input.size();
  const auto place = [&] { return kTextAt + (random() % (length - 2)); };
  const std::string piece = random() % 2 == 0
                                ? input.substr(place(), random() % 16)
                                : std::string(1, kLetters[random() % kLetters.size()]);
  input.replace(place(), random() % 3, piece);
  input[kLengthAt] = static_cast<char>(length + input.size() - before);
  return true;
}

}  // namespace

Target NpyTarget() { return {"npy", RunNpy, NpySeeds, MutateNpy}; }

}  // namespace davit::fuzz
