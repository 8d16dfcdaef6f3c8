// Running another program so that whoever started the command deals with that program.

#ifndef DAVIT_TOOLS_DAVIT_EXEC_PROCESS_H_
#define DAVIT_TOOLS_DAVIT_EXEC_PROCESS_H_

#include <string>
#include <vector>

namespace davit::cli {

// Pointers into `strings`, and then a null one.
std::vector<char*> AsArgumentList(std::vector<std::string>& strings);

// These two look on the path for the first word, and throw CannotRun if it does not start.
[[noreturn]] void BecomeProgram(std::vector<std::string> words);
// Passes signals on to it, and gives the status of waitpid. They stay blocked afterwards, so that
// a second interrupt cannot cut the caller's report short.
int SuperviseProgram(std::vector<std::string> words);

// Gives the program's exit status, or dies of the signal that it died of.
int EndAsProgramDid(int status);

}  // namespace davit::cli

#endif  // DAVIT_TOOLS_DAVIT_EXEC_PROCESS_H_
