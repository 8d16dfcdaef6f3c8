// Finds the cases that a command line names.

#ifndef DAVIT_CONFORMANCE_CASE_FILES_H_
#define DAVIT_CONFORMANCE_CASE_FILES_H_

#include <filesystem>
#include <vector>

namespace davit::conformance {

// The .amber files at any depth in a folder, in order; anything else stands for itself. Throws
// std::runtime_error for a folder that has none.
std::vector<std::filesystem::path> CasesAt(const std::filesystem::path& path);

// Whether a folder that is named "defined" holds the file, at any depth.
bool IsUnderDefined(const std::filesystem::path& file);

}  // namespace davit::conformance

#endif  // DAVIT_CONFORMANCE_CASE_FILES_H_
