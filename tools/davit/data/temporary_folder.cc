#include "tools/davit/data/temporary_folder.h"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "tools/davit/errors.h"

namespace davit::cli {

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "davit-XXXXXX")) {
  if (mkdtemp(path_.data()) == nullptr) ThrowFileError(path_, "cannot create it");
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace davit::cli
