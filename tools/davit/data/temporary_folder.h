// A private folder for files that pass between processes.

#ifndef DAVIT_TOOLS_DAVIT_DATA_TEMPORARY_FOLDER_H_
#define DAVIT_TOOLS_DAVIT_DATA_TEMPORARY_FOLDER_H_

#include <string>

namespace davit::cli {

// Removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string PathOf(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_DATA_TEMPORARY_FOLDER_H_
