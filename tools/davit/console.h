// What the command prints: results on standard output, and all else on standard error.

#ifndef DAVIT_TOOLS_DAVIT_CONSOLE_H_
#define DAVIT_TOOLS_DAVIT_CONSOLE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace davit::cli {

void PrintNote(const std::string& note);

// Aligned columns.
void PrintTable(const std::vector<std::vector<std::string>>& rows);

// "4 KiB", "79.2 GiB".
std::string FormatBytes(uint64_t bytes);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_CONSOLE_H_
