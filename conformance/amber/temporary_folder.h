// A private folder for files that another component must read from disk.

#ifndef DAVIT_CONFORMANCE_AMBER_TEMPORARY_FOLDER_H_
#define DAVIT_CONFORMANCE_AMBER_TEMPORARY_FOLDER_H_

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace davit::amber {

// Removed, with all that it holds, by its destructor.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = (std::filesystem::temp_directory_path() / "davit-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) {
      throw std::system_error(errno, std::generic_category(), "cannot create " + pattern);
    }
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  void Write(const std::string& name, std::string_view contents) const {
    const std::filesystem::path target = path_ / name;
    std::filesystem::create_directories(target.parent_path());
    std::ofstream file(target, std::ios::binary);
    if (!(file << contents << std::flush)) {
      throw std::runtime_error("cannot write " + target.string());
    }
  }

 private:
  std::filesystem::path path_;
};

}  // namespace davit::amber

#endif  // DAVIT_CONFORMANCE_AMBER_TEMPORARY_FOLDER_H_
