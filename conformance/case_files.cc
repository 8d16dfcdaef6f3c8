#include "conformance/case_files.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace davit::conformance {

std::vector<std::filesystem::path> CasesAt(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return {path};
  std::vector<std::filesystem::path> cases;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    std::string extension = entry.path().extension().string();
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (extension == ".amber" && !entry.is_directory()) cases.push_back(entry.path());
  }
  if (cases.empty()) throw std::runtime_error(path.string() + " holds no .amber files");
  std::ranges::sort(cases);
  return cases;
}

bool IsUnderDefined(const std::filesystem::path& file) {
  const std::filesystem::path folder = file.lexically_normal().parent_path();
  return std::find(folder.begin(), folder.end(), "defined") != folder.end();
}

}  // namespace davit::conformance
