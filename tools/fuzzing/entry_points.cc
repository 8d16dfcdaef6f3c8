// libFuzzer's way into the target that DAVIT_FUZZ_TARGET makes.
//
// `PROGRAM --seeds CORPUS FOLDER...` writes the target's seeds into CORPUS, and does not fuzz.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "tools/fuzzing/target.h"

namespace {

const davit::fuzz::Target kLinkedTarget = davit::fuzz::DAVIT_FUZZ_TARGET();
size_t all_inputs = 0;
size_t accepted_inputs = 0;

void WriteSeeds(const std::filesystem::path& corpus, const davit::fuzz::Folders& folders) {
  for (const std::string& seed : kLinkedTarget.seeds(folders)) {
    const std::string name = "seed-" + std::to_string(std::hash<std::string>()(seed));
    std::ofstream file(corpus / name, std::ios::binary);
    davit::fuzz::Require(static_cast<bool>(file << seed << std::flush), "seeds can be written");
  }
}

}  // namespace

// Weak, so that this file also links into the replay test.
extern "C" [[gnu::weak]] size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::span<char*> words(*arguments, *count);
  if (words.size() > 2 && std::string_view(words[1]) == "--seeds") {
    WriteSeeds(words[2], {words.begin() + 3, words.end()});
    std::_Exit(0);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (kLinkedTarget.run({reinterpret_cast<const char*>(data), size})) ++accepted_inputs;
  // libFuzzer runs no code of ours when it stops.
  if (std::has_single_bit(++all_inputs)) {
    std::fprintf(stderr, "stat::accepted: %zu%%\n", 100 * accepted_inputs / all_inputs);
  }
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  if (kLinkedTarget.mutate != nullptr) {
    char* const text = reinterpret_cast<char*>(data);
    std::string input(text, size);
    if (kLinkedTarget.mutate(input, seed) && input.size() <= room) return input.copy(text, room);
  }
  return LLVMFuzzerMutate(data, size, room);
}
