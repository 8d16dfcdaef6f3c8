#include "conformance/corpus/library.h"

#include <elf.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "spirv/unified1/spirv.hpp11"

namespace davit::corpus {
namespace {

class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path)
      : path_(path), size_(std::filesystem::file_size(path)), file_(path, std::ios::binary) {}

  template <typename T>
  std::vector<T> Read(uint64_t offset, uint64_t bytes) {
    if (offset > size_ || bytes > size_ - offset) Reject();
    std::vector<T> items(bytes / sizeof(T));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()),
               static_cast<std::streamsize>(items.size() * sizeof(T)));
    if (!file_) Reject();
    return items;
  }

  std::vector<Elf64_Shdr> Sections() {
    const Elf64_Ehdr header = Read<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front();
    const std::string_view start(reinterpret_cast<const char*>(header.e_ident), SELFMAG);
    if (start != ELFMAG || header.e_ident[EI_CLASS] != ELFCLASS64) Reject();
    return Read<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  }

  [[noreturn]] void Reject() const {
    throw std::runtime_error(path_.string() + ": is not a whole 64-bit shared library");
  }

 private:
  std::filesystem::path path_;
  uint64_t size_;
  std::ifstream file_;
};

}  // namespace

std::vector<Module> ModulesIn(const std::filesystem::path& library) {
  constexpr std::string_view kSuffix = "_data";
  ElfFile file(library);
  const std::vector<Elf64_Shdr> sections = file.Sections();
  const auto table = std::ranges::find(sections, Elf64_Word{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  if (table == sections.end() || table->sh_link >= sections.size()) file.Reject();
  const Elf64_Shdr& strings = sections[table->sh_link];
  std::vector<char> names = file.Read<char>(strings.sh_offset, strings.sh_size);
  names.push_back('\0');

  std::vector<Module> modules;
  for (const Elf64_Sym& symbol : file.Read<Elf64_Sym>(table->sh_offset, table->sh_size)) {
    const std::string_view name = &names.at(symbol.st_name);
    if (!name.ends_with(kSuffix) || symbol.st_shndx >= sections.size()) continue;
    const Elf64_Shdr& home = sections[symbol.st_shndx];
    if (home.sh_type != SHT_PROGBITS) continue;
    std::vector<uint32_t> words =
        file.Read<uint32_t>(symbol.st_value - home.sh_addr + home.sh_offset, symbol.st_size);
    // The other such symbols are tables of pointers to modules.
    if (words.empty() || words[0] != spv::MagicNumber) continue;
    modules.push_back(
        {std::string(name.substr(0, name.size() - kSuffix.size())), std::move(words)});
  }
  std::ranges::sort(modules, {}, &Module::name);
  return modules;
}

}  // namespace davit::corpus
