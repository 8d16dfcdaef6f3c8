// The SPIR-V modules inside llama.cpp's libggml-vulkan.so.

#ifndef DAVIT_CONFORMANCE_CORPUS_LIBRARY_H_
#define DAVIT_CONFORMANCE_CORPUS_LIBRARY_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace davit::corpus {

struct Module {
  std::string name;
  std::vector<uint32_t> words;
};

// By name. The library is read, never loaded: a module is a dynamic symbol NAME_data.
std::vector<Module> ModulesIn(const std::filesystem::path& library);

}  // namespace davit::corpus

#endif  // DAVIT_CONFORMANCE_CORPUS_LIBRARY_H_
